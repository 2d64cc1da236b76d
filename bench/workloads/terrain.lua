-- Fractal value noise for chunks of terrain, sorted into biomes. n is the number of chunks.
local floor, abs = math.floor, math.abs

-- Park-Miller generator; every intermediate value is exact in a double.
local seed = 1

local function nextInt(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local order = {}

local function lerp(a, b, t) return a + (b - a) * t end
local function fade(t) return t * t * (3 - 2 * t) end
local function at(x, y) return order[order[x % 256] + y % 256] / 255 end

local function sample(x, y)
  local left, top = floor(x), floor(y)
  local u, v = fade(x - left), fade(y - top)
  return lerp(lerp(at(left, top), at(left + 1, top), u), lerp(at(left, top + 1), at(left + 1, top + 1), u), v)
end

local function fractal(x, y)
  local total, weight = 0, 0.5
  for _ = 1, 4 do
    total = total + sample(x, y) * weight
    x, y, weight = x * 2, y * 2, weight * 0.5
  end
  return total
end

local function run(n)
  seed = 27
  for i = 0, 511 do order[i] = i < 256 and nextInt(256) or order[i - 256] end
  local biomes = { 0, 0, 0, 0 }
  for chunk = 0, n - 1 do
    for y = 0, 23 do
      for x = 0, 23 do
        local height = fractal((chunk * 24 + x) / 32, y / 32)
        local biome = height < 0.35 and 1 or height < 0.5 and 2 or height < 0.65 and 3 or 4
        biomes[biome] = biomes[biome] + floor(abs(height - 0.5) * 1000)
      end
    end
  end
  return biomes[1] + 3 * biomes[2] + 5 * biomes[3] + 7 * biomes[4]
end

local n = tonumber(arg and arg[1]) or 400
run(math.min(n, 20))
local started = os.clock()
local checksum = run(n)
print(string.format("terrain checksum=%.0f ms=%.3f", checksum, (os.clock() - started) * 1000))
