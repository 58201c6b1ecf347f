-- Finds due timers and moves each a little later, so that other schedulers pass over it. It is not
-- removed: only the commit that applies a timer does that, so a lost command is sent again.
--
-- KEYS     sorted sets of decision IDs
-- ARGV     most to claim from each set, seconds to move them by, then for each key the highest
--          score that is due
--
-- Returns for each key the IDs claimed.

local claimed = {}
for position, key in ipairs(KEYS) do
  local due = ARGV[position + 2]
  claimed[position] = redis.call('ZRANGE', key, '-inf', due, 'BYSCORE', 'LIMIT', 0, ARGV[1])
  for _, id in ipairs(claimed[position]) do
    redis.call('ZADD', key, string.format('%.3f', due + ARGV[2]), id)
  end
end
return claimed
