-- Cave generation: a cellular automaton on a grid, then a flood fill. n is the number of maps.
local SIZE = 48

-- Park-Miller generator; every intermediate value is exact in a double.
local seed = 1

local function nextInt(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local function newMap()
  local map = {}
  for y = 0, SIZE - 1 do map[y] = {} end
  return map
end

local function wallsAround(map, x, y)
  local walls = 0
  for dy = -1, 1 do
    for dx = -1, 1 do
      local nx, ny = x + dx, y + dy
      if nx < 0 or ny < 0 or nx >= SIZE or ny >= SIZE or map[ny][nx] then walls = walls + 1 end
    end
  end
  return walls
end

local function flood(map, seen, open, start)
  local area, top = 0, 1
  open[1] = start
  while top > 0 do
    local cell = open[top]
    top = top - 1
    local x = cell % SIZE
    local y = (cell - x) / SIZE
    if not map[y][x] and not seen[cell] then
      seen[cell] = true
      area = area + 1
      if x > 0 then top = top + 1; open[top] = cell - 1 end
      if x < SIZE - 1 then top = top + 1; open[top] = cell + 1 end
      if y > 0 then top = top + 1; open[top] = cell - SIZE end
      if y < SIZE - 1 then top = top + 1; open[top] = cell + SIZE end
    end
  end
  return area
end

local function run(n)
  seed = 977
  local hash = 0
  for _ = 1, n do
    local map, other = newMap(), newMap()
    for y = 0, SIZE - 1 do
      local row = map[y]
      for x = 0, SIZE - 1 do row[x] = nextInt(100) < 45 end
    end
    for _ = 1, 4 do
      for y = 0, SIZE - 1 do
        local row = other[y]
        for x = 0, SIZE - 1 do row[x] = wallsAround(map, x, y) >= 5 end
      end
      map, other = other, map
    end
    local seen, open = {}, {}
    for cell = 0, SIZE * SIZE - 1 do
      local area = flood(map, seen, open, cell)
      if area > 0 then hash = (hash * 31 + area) % 1000000007 end
    end
  end
  return hash
end

local n = tonumber(arg and arg[1]) or 100
run(math.min(n, 5))
local started = os.clock()
local checksum = run(n)
print(string.format("caves checksum=%.0f ms=%.3f", checksum, (os.clock() - started) * 1000))
