-- Reads decisions with all that is stored beside each. One reply costs the client far less than five
-- for each decision.
--
-- ARGV  the decisions' IDs
--
-- Returns for each [record or '', history, deliveries, attention, pointers]. A hash is a flat list.

local results = {}
for number, id in ipairs(ARGV) do
  results[number] = {
    redis.call('GET', 'decide:decision:' .. id) or '',
    redis.call('LRANGE', 'decide:history:' .. id, 0, -1),
    redis.call('HGETALL', 'decide:deliveries:' .. id),
    redis.call('HGETALL', 'decide:attention:' .. id),
    redis.call('SMEMBERS', 'decide:pointers:' .. id),
  }
end
return results
