-- Applies a batch of commits in order, each one whole or not at all where Redis allows.
--
-- KEYS[1]  the hash of the archive's markers
-- ARGV[1]  JSON: a list of commits, each [expected, entry, writes, confirmations]
--   expected       [[key, version], ...]: what was read; '' for a record that was absent. One that
--                  may be in the archive has its marker's field and value too.
--   entry          [stream, group, id] to acknowledge, or []
--   writes         [[command, argument, ...], ...], all strings, so stored JSON is never re-encoded
--   confirmations  more writes, which say that the commit is done, and are left out if it is not
--
-- Returns for each commit 'done', 'stale' (read again), 'taken' (another consumer applied it),
-- 'refused: CAUSE' (nothing was written) or 'broken: CAUSE' (some of it was).

local VERSION_LENGTH = 16
local NEEDS = {
  ZADD = 'zset', ZREM = 'zset', ZREMRANGEBYRANK = 'zset', HSET = 'hash', HDEL = 'hash',
  HINCRBY = 'hash', RPUSH = 'list', SADD = 'set', SREM = 'set', XADD = 'stream', XTRIM = 'stream',
}
local checked = {}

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

local function commit(expected, entry, writes, confirmations)
  for _, read in ipairs(expected) do
    local version = redis.pcall('GETRANGE', read[1], 0, VERSION_LENGTH - 1)
    if version ~= read[2] then
      local cause = failure(version, read[1])
      return cause and 'refused: ' .. cause or 'stale'
    end
    if read[3] and (redis.call('HGET', KEYS[1], read[3]) or '') ~= read[4] then
      return 'stale'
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
  return cause and 'broken: ' .. cause or 'done'
end

local results = {}
for position, each in ipairs(cjson.decode(ARGV[1])) do
  results[position] = commit(each[1], each[2], each[3], each[4])
end
return results
