-- Counts the members of an index by project. Each member starts with its project and a space.
--
-- KEYS[1]  the index
--
-- Returns a list of [project, count]. It jumps from one project to the next, and reads no more.

local counts, start = {}, '-'
while true do
  local first = redis.call('ZRANGEBYLEX', KEYS[1], start, '+', 'LIMIT', 0, 1)[1]
  if not first then
    return counts
  end
  local project = first:match('^[^ ]*')
  start = '(' .. project .. ' ~'
  counts[#counts + 1] = { project, redis.call('ZLEXCOUNT', KEYS[1], '[' .. first, start) }
end
