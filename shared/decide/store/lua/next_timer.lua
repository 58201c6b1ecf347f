-- Finds how long it is until the first timer is due.
--
-- KEYS  sorted sets of decision IDs
-- ARGV  the most seconds to return, then for each key the highest score that is due now
--
-- Returns the seconds, as text. They are 0 or less if a timer is due.

local seconds = tonumber(ARGV[1])
for position, key in ipairs(KEYS) do
  local score = redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
  if score then
    seconds = math.min(seconds, score - ARGV[position + 1])
  end
end
return tostring(seconds)
