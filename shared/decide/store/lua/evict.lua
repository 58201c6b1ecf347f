-- Takes records off the list of candidates for eviction, and deletes those that may leave Redis.
--
-- KEYS     when each key last changed; the positions; the reason for a pause; a backup's lease
-- ARGV[1]  JSON: a list of [key, position, deletions]. A key that has changed since that position
--          is skipped. `deletions` is a list of commands, and is empty for a record that stays.

local LAST_CHANGED, POSITIONS, PAUSED, BACKUP_LEASE = unpack(KEYS)

if redis.call('EXISTS', PAUSED, BACKUP_LEASE) > 0 then
  return
end
for _, candidate in ipairs(cjson.decode(ARGV[1])) do
  local key, position, deletions = unpack(candidate)
  if tonumber(redis.call('ZSCORE', LAST_CHANGED, key) or -1) == tonumber(position) then
    redis.call('ZREM', LAST_CHANGED, key)
    for _, command in ipairs(deletions) do
      redis.call(unpack(command))
    end
    if deletions[1] then
      redis.call('ZADD', POSITIONS, 'GT', position, 'evicted')
    end
  end
end
