-- Writing a save file as text, and reading it back. n is the number of saves.
local concat, gmatch = table.concat, string.gmatch

-- Park-Miller generator; every intermediate value is exact in a double.
local seed = 1

local function nextInt(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local function save(units)
  local lines = {}
  for i = 1, #units do
    local unit = units[i]
    lines[i] = "kind=" .. unit.kind .. ";x=" .. unit.x .. ";y=" .. unit.y .. ";health=" .. unit.health .. "\n"
  end
  return concat(lines)
end

local function load(text)
  local units = {}
  for line in gmatch(text, "[^\n]+") do
    local unit = { kind = "", x = 0, y = 0, health = 0 }
    for key, value in gmatch(line, "([^=;]+)=([^;]+)") do unit[key] = key == "kind" and value or tonumber(value) end
    units[#units + 1] = unit
  end
  return units
end

local function run(n)
  seed = 1201
  local kinds, units = { "peasant", "knight", "catapult", "scout" }, {}
  for i = 1, 50 do units[i] = { kind = kinds[nextInt(4) + 1], x = 0, y = 0, health = 100 } end
  local hash = 0
  for round = 0, n - 1 do
    for i = 1, #units do
      local unit = units[i]
      unit.x = unit.x + nextInt(21) - 10
      unit.y = unit.y + nextInt(21) - 10
      unit.health = (unit.health + nextInt(50)) % 500
    end
    local text = save(units)
    units = load(text)
    hash = (hash * 31 + #text + units[round % #units + 1].health) % 1000000007
  end
  return hash
end

local n = tonumber(arg and arg[1]) or 3000
run(math.min(n, 150))
local started = os.clock()
local checksum = run(n)
print(string.format("savegame checksum=%.0f ms=%.3f", checksum, (os.clock() - started) * 1000))
