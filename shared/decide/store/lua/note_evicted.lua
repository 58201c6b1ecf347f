-- Adds keys to the Bloom filter. With none, it only makes sure that the first layer exists.
--
-- KEYS[1]  the filter. bloom_filter.lua, which is prepended, defines `layers` and the helpers.
-- ARGV     the keys

-- Redis lets a script go past its memory limit if its first write needs no memory.
redis.call('DEL', KEYS[1] .. ':0')

local room = tonumber(redis.call('HGET', KEYS[1], 'room') or 0)

local function make_room()
  if room == 0 then
    layers = layers + 1
    room = math.floor(bits_in(layers) / BITS_PER_KEY)
    -- Setting the last bit first makes Redis allocate the layer once, at its exact size.
    redis.call('SETBIT', KEYS[1] .. ':' .. layers, string.format('%d', bits_in(layers) - 1), 0)
  end
end

make_room()
for _, key in ipairs(ARGV) do
  if not may_contain(key) then
    local start, step = hashes_of(key)
    for number = 1, HASHES do
      redis.call('SETBIT', KEYS[1] .. ':' .. layers, offset(layers, start, step, number), 1)
    end
    room = room - 1
    make_room()
  end
end
redis.call('HSET', KEYS[1], 'layers', string.format('%d', layers), 'room', string.format('%d', room))
