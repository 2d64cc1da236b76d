-- An event bus: closures, queued messages and timed effects. n is the number of frames.
local min = math.min

-- Park-Miller generator; every intermediate value is exact in a double.
local seed = 1

local function nextInt(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local DAMAGE, HEAL, LOOT, LEVEL = 1, 2, 3, 4
local HEROES = 32

local Bus = {}
Bus.__index = Bus

function Bus.new() return setmetatable({ handlers = {}, pending = {}, count = 0 }, Bus) end

function Bus:on(topic, handler)
  local list = self.handlers[topic] or {}
  self.handlers[topic] = list
  list[#list + 1] = handler
end

function Bus:post(topic, target, amount)
  local count = self.count + 1
  self.count = count
  self.pending[count] = { topic = topic, target = target, amount = amount }
end

function Bus:drain()
  local pending, handlers, at = self.pending, self.handlers, 1
  while at <= self.count do
    local message = pending[at]
    pending[at] = false
    local list = handlers[message.topic]
    for i = 1, #list do list[i](message) end
    at = at + 1
  end
  self.count = 0
end

local function run(n)
  seed = 811
  local health, gold, effects = {}, {}, {}
  for i = 1, HEROES do health[i], gold[i] = 0, 0 end
  local dealt, levels = 0, 0
  local bus = Bus.new()

  bus:on(DAMAGE, function(m) health[m.target] = health[m.target] - m.amount end)
  bus:on(DAMAGE, function(m) dealt = dealt + m.amount end)
  bus:on(DAMAGE, function(m)
    if health[m.target] >= 0 then return end
    health[m.target] = 100
    bus:post(LOOT, m.target % HEROES + 1, m.amount)
  end)
  bus:on(HEAL, function(m) health[m.target] = min(100, health[m.target] + m.amount) end)
  bus:on(LOOT, function(m)
    gold[m.target] = gold[m.target] + m.amount
    if gold[m.target] > 200 then bus:post(LEVEL, m.target, 1) end
  end)
  bus:on(LEVEL, function(m)
    gold[m.target] = gold[m.target] - 200
    levels = levels + m.amount
  end)

  for _ = 1, n do
    for i = 0, 59 do bus:post(i % 4 == 0 and HEAL or DAMAGE, nextInt(HEROES) + 1, nextInt(30)) end
    for _ = 1, 6 do
      local target, left = nextInt(HEROES) + 1, 1 + nextInt(12)
      effects[#effects + 1] = function()
        bus:post(DAMAGE, target, left)
        left = left - 1
        return left == 0
      end
    end
    local kept, count = 0, #effects
    for i = 1, count do
      local effect = effects[i]
      if not effect() then
        kept = kept + 1
        effects[kept] = effect
      end
    end
    for i = count, kept + 1, -1 do effects[i] = nil end
    bus:drain()
  end
  return dealt + levels * 1000
end

local n = tonumber(arg and arg[1]) or 6000
run(math.min(n, 300))
local started = os.clock()
local checksum = run(n)
print(string.format("events checksum=%.0f ms=%.3f", checksum, (os.clock() - started) * 1000))
