-- Applies a batch of commits in order, each one whole or not at all where Redis allows.
--
-- KEYS     the reason for a pause; the positions; the change log; when each key last changed
-- ARGV[1]  JSON: a list of commits, each [expected, read_at, entry, writes, confirmations, changed]
--   expected       [[key, version], ...]: what was read; '' for a record that was not in Redis
--   read_at        the position at which such an absence was read, or '' if none could be evicted
--   entry          [stream, group, id] to acknowledge, or []
--   writes         [[command, argument, ...], ...], all strings, so stored JSON is never re-encoded
--   confirmations  more writes, which say that the commit is done, and are left out if it is not
--   changed        the keys that the archive must save again
-- ARGV[2]  '1' to apply them even while the store is paused
--
-- Returns for each commit 'done', 'stale' (read again), 'taken' (another consumer applied it),
-- 'refused: CAUSE' (nothing was written) or 'broken: CAUSE' (some of it was).
-- While the store is paused, it returns only the reason.

local PAUSED, POSITIONS, CHANGES, LAST_CHANGED = unpack(KEYS)
local VERSION_LENGTH = 16
local NEEDS = {
  ZADD = 'zset', ZREM = 'zset', ZREMRANGEBYRANK = 'zset', HSET = 'hash', HDEL = 'hash',
  HINCRBY = 'hash', RPUSH = 'list', SADD = 'set', SREM = 'set', XADD = 'stream', XTRIM = 'stream',
}
local checked = {}
local changed = {}

local function failure(reply, key)
  return type(reply) == 'table' and reply.err and key .. ': ' .. reply.err
end

-- Redis cannot roll back, so a key of the wrong type has to be found before the first write.
local function wrong_type(writes)
  for _, write in ipairs(writes) do
    local needed, key = NEEDS[write[1]], write[2]
    if needed and not checked[key] then
      local found = redis.call('TYPE', key).ok
      if found ~= 'none' and found ~= needed then
        return key .. ': WRONGTYPE it is a ' .. found .. ', and should be a ' .. needed
      end
      checked[key] = true
    end
  end
end

local function position_of(name)
  return tonumber(redis.call('ZSCORE', POSITIONS, name) or 0)
end

local function commit(expected, read_at, entry, writes, confirmations, changed_keys)
  -- A record that was absent then, and is absent now, may have come and been evicted in between.
  if read_at ~= '' and position_of('evicted') > tonumber(read_at) then
    return 'stale'
  end
  for _, read in ipairs(expected) do
    local version = redis.pcall('GETRANGE', read[1], 0, VERSION_LENGTH - 1)
    if version ~= read[2] then
      local cause = failure(version, read[1])
      return cause and 'refused: ' .. cause or 'stale'
    end
  end
  local cause = wrong_type(writes) or wrong_type(confirmations)
  if cause then
    return 'refused: ' .. cause
  end
  if entry[1] and redis.call('XACK', entry[1], entry[2], entry[3]) == 0 then
    return 'taken'
  end
  for position, write in ipairs(writes) do
    local failed = failure(redis.pcall(unpack(write)), write[2])
    -- Redis refuses a script for lack of memory or replicas only until its first write.
    if failed and position == 1 and not entry[1] then
      return 'refused: ' .. failed
    end
    cause = cause or failed
  end
  for _, write in ipairs(confirmations) do
    cause = cause or failure(redis.pcall(unpack(write)), write[2])
  end
  for _, key in ipairs(changed_keys) do
    changed[key] = true
  end
  return cause and 'broken: ' .. cause or 'done'
end

local function log_changes()
  local time = redis.call('TIME')
  local position = string.format('%.0f', math.max(time[1] * 1e6 + time[2], position_of('last') + 1))
  local names = {}
  for key in pairs(changed) do
    names[#names + 1] = key
    redis.call('ZADD', LAST_CHANGED, position, key)
  end
  redis.call('XADD', CHANGES, position .. '-0', 'keys', cjson.encode(names))
  redis.call('ZADD', POSITIONS, position, 'last')
end

local reason = ARGV[2] ~= '1' and redis.call('GET', PAUSED)
if reason then
  return reason
end
local results = {}
for number, arguments in ipairs(cjson.decode(ARGV[1])) do
  results[number] = commit(unpack(arguments))
end
if next(changed) then
  log_changes()
end
return results
