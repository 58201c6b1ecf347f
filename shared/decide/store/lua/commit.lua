-- Applies a batch of commits in order, each one whole or not at all.
--
-- ARGV[1]  JSON: a list of commits, each [expected, entry, writes]
--   expected  [[key, version], ...]: what was read; '' for a record that was absent
--   entry     [stream, group, id] to acknowledge, or []
--   writes    [[command, argument, ...], ...], all strings, so stored JSON is never re-encoded
--
-- Returns for each commit 'done', 'stale' (read again), 'taken' (another consumer applied it),
-- or the error of a write that Redis rejected.

local VERSION_LENGTH = 16

local function commit(expected, entry, writes)
  for _, read in ipairs(expected) do
    if redis.call('GETRANGE', read[1], 0, VERSION_LENGTH - 1) ~= read[2] then
      return 'stale'
    end
  end
  if entry[1] and redis.call('XACK', entry[1], entry[2], entry[3]) == 0 then
    return 'taken'
  end
  -- Redis cannot roll back, so one key of the wrong type must not stop the writes after it.
  local result = 'done'
  for _, write in ipairs(writes) do
    local reply = redis.pcall(unpack(write))
    if type(reply) == 'table' and reply.err then
      result = write[1] .. ' ' .. write[2] .. ': ' .. reply.err
    end
  end
  return result
end

local results = {}
for position, each in ipairs(cjson.decode(ARGV[1])) do
  results[position] = commit(each[1], each[2], each[3])
end
return results
