-- Removes a member of a sorted set, unless its score has changed.
--
-- KEYS[1]  the sorted set
-- ARGV     the member, and the score that was read

if tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) == tonumber(ARGV[2]) then
  redis.call('ZREM', KEYS[1], ARGV[1])
end
