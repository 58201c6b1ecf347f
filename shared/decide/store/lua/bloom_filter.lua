-- A Bloom filter of the keys that were evicted. It is prepended to the scripts that use it.
--
-- It never misses a key that was added. A full layer gives one false positive in 1,700.
-- When a layer is full a larger one is begun, so each key costs two or three bytes at any size.
--
-- KEYS[1]  a hash with the number of layers and the room in the last. Layer N is at KEYS[1]:N.

local FIRST_LAYER_BITS, GROWTH, MAX_LAYER_BITS = 2 ^ 22, 1.5, 2 ^ 31
local BITS_PER_KEY, HASHES = 16, 8

local layers = tonumber(redis.call('HGET', KEYS[1], 'layers') or 0)

local function bits_in(layer)
  return math.floor(math.min(FIRST_LAYER_BITS * GROWTH ^ (layer - 1), MAX_LAYER_BITS))
end

local function hashes_of(key)
  local digest = redis.sha1hex(key)
  return tonumber(digest:sub(1, 8), 16), tonumber(digest:sub(9, 16), 16)
end

local function offset(layer, start, step, number)
  return string.format('%d', (start + number * step) % bits_in(layer))
end

local function is_in_layer(layer, start, step)
  for number = 1, HASHES do
    if redis.call('GETBIT', KEYS[1] .. ':' .. layer, offset(layer, start, step, number)) == 0 then
      return false
    end
  end
  return true
end

local function may_contain(key)
  local start, step = hashes_of(key)
  for layer = 1, layers do
    if is_in_layer(layer, start, step) then
      return true
    end
  end
  return false
end
