-- Finds contacts that are owed a delivery now, and closes each one's gate so that only one job
-- serves it. The loop is bounded by the number of contacts in the settings.
--
-- KEYS[1]  the set of contacts with an outbox
-- ARGV     outbox key prefix, gate key prefix, lease token, lease in milliseconds
--
-- Returns the contacts claimed.

local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local claimed = {}
for _, contact in ipairs(redis.call('SMEMBERS', KEYS[1])) do
  local first = redis.call('ZRANGE', ARGV[1] .. contact, 0, 0, 'WITHSCORES')
  if not first[1] then
    redis.call('SREM', KEYS[1], contact)
  elseif tonumber(first[2]) <= now
      and redis.call('SET', ARGV[2] .. contact, ARGV[3], 'NX', 'PX', ARGV[4]) then
    claimed[#claimed + 1] = contact
  end
end
return claimed
