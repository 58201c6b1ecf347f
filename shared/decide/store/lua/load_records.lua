-- Reads records, and says of each that is absent whether the archive may have it.
--
-- KEYS     the Bloom filter (`may_contain` is in bloom_filter.lua); the change log's positions
-- ARGV     the records' keys
--
-- Returns the position of the last change, and then for each key its value, 1 if it may have been
-- evicted, or 0 if it certainly was not.

local results = { redis.call('ZSCORE', KEYS[2], 'last') or '0' }
for number, key in ipairs(ARGV) do
  results[number + 1] = redis.call('GET', key) or (may_contain(key) and 1 or 0)
end
return results
