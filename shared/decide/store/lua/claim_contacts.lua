-- Finds which of some contacts are owed a delivery now, and closes each one's gate so that only one
-- job serves it.
--
-- KEYS[1]  the set of contacts with an outbox
-- ARGV     outbox key prefix, gate key prefix, lease token, lease in milliseconds, then the contacts
--
-- Returns the contacts claimed.

local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local claimed = {}
for position = 5, #ARGV do
  local contact = ARGV[position]
  local first = redis.call('ZRANGE', ARGV[1] .. contact, 0, 0, 'WITHSCORES')
  if not first[1] then
    redis.call('SREM', KEYS[1], contact)
  elseif tonumber(first[2]) <= now
      and redis.call('SET', ARGV[2] .. contact, ARGV[3], 'NX', 'PX', ARGV[4]) then
    claimed[#claimed + 1] = contact
  end
end
return claimed
