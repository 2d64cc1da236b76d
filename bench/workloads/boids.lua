-- Flocking over a spatial hash, with a two-dimensional vector. n is the number of frames.
local floor, sqrt = math.floor, math.sqrt
local WORLD, SIGHT = 400, 20

-- Park-Miller generator; every intermediate value is exact in a double.
local seed = 1

local function nextInt(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local function keyOf(boid) return floor(boid.x / SIGHT) + 64 * floor(boid.y / SIGHT) end

local function wrap(value)
  if value < 0 then return value + WORLD elseif value >= WORLD then return value - WORLD end
  return value
end

local function steer(boid, cells)
  local cx, cy, hx, hy, ax, ay, count = 0, 0, 0, 0, 0, 0, 0
  local key, x, y = keyOf(boid), boid.x, boid.y
  for row = -64, 64, 64 do
    for column = -1, 1 do
      local cell = cells[key + row + column]
      if cell then
        for i = 1, #cell do
          local other = cell[i]
          local dx, dy = other.x - x, other.y - y
          local squared = dx * dx + dy * dy
          if other ~= boid and squared <= SIGHT * SIGHT then
            count = count + 1
            cx, cy, hx, hy = cx + dx, cy + dy, hx + other.vx, hy + other.vy
            if squared < 64 then ax, ay = ax - dx, ay - dy end
          end
        end
      end
    end
  end
  local vx, vy = boid.vx, boid.vy
  if count > 0 then
    vx = vx + ((cx * 0.01 + hx * 0.05) * (1 / count) + ax * 0.05)
    vy = vy + ((cy * 0.01 + hy * 0.05) * (1 / count) + ay * 0.05)
  end
  local speed = sqrt(vx * vx + vy * vy)
  if speed > 3 then vx, vy = vx * (3 / speed), vy * (3 / speed) end
  boid.vx, boid.vy = vx, vy
end

local function run(n)
  seed = 59
  local boids = {}
  for i = 1, 600 do boids[i] = { x = nextInt(400), y = nextInt(400), vx = nextInt(5) - 2, vy = nextInt(5) - 2 } end
  for _ = 1, n do
    local cells = {}
    for i = 1, #boids do
      local key = keyOf(boids[i])
      local cell = cells[key]
      if not cell then
        cell = {}
        cells[key] = cell
      end
      cell[#cell + 1] = boids[i]
    end
    for i = 1, #boids do steer(boids[i], cells) end
    for i = 1, #boids do
      local boid = boids[i]
      boid.x, boid.y = wrap(boid.x + boid.vx), wrap(boid.y + boid.vy)
    end
  end
  local sum = 0
  for _, boid in ipairs(boids) do sum = sum + floor(boid.x * 100) + floor(boid.y * 100) end
  return sum
end

local n = tonumber(arg and arg[1]) or 300
run(math.min(n, 15))
local started = os.clock()
local checksum = run(n)
print(string.format("boids checksum=%.0f ms=%.3f", checksum, (os.clock() - started) * 1000))
