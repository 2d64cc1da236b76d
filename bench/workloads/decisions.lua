-- A behaviour tree of interfaces and predicates, run for many agents. n is the number of frames.
local SUCCESS, FAILURE, RUNNING = 0, 1, 2

-- Park-Miller generator; every intermediate value is exact in a double.
local seed = 1

local function nextInt(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

-- Goes on to the next child for as long as they give one status: success for a sequence, failure for a selector.
local function tickComposite(node, agent)
  local children, proceedOn = node.children, node.proceedOn
  for i = 1, #children do
    local status = children[i]:tick(agent)
    if status ~= proceedOn then return status end
  end
  return proceedOn
end

local function tickCheck(node, agent) return node.test(agent) and SUCCESS or FAILURE end
local function tickAct(node, agent) return node.step(agent) and SUCCESS or RUNNING end

local function sequence(...) return { tick = tickComposite, proceedOn = SUCCESS, children = { ... } } end
local function selector(...) return { tick = tickComposite, proceedOn = FAILURE, children = { ... } } end
local function check(test) return { tick = tickCheck, test = test } end
local function act(step) return { tick = tickAct, step = step } end

local function run(n)
  seed = 6151
  local tree = selector(
    sequence(check(function(a) return a.threat > 0 end),
      selector(sequence(check(function(a) return a.energy > 30 end),
          act(function(a) a.energy, a.threat = a.energy - 5, a.threat - 2; return a.threat <= 0 end)),
        act(function(a) a.threat = a.threat - 1; return a.threat <= 0 end))),
    sequence(check(function(a) return a.hunger > 60 end),
      selector(sequence(check(function(a) return a.food > 0 end),
          act(function(a) a.food, a.hunger = a.food - 1, a.hunger - 40; return true end)),
        act(function(a) a.food = a.food + nextInt(3); return a.food > 0 end))),
    sequence(check(function(a) return a.energy < 20 end), act(function(a) a.energy = a.energy + 15; return a.energy > 30 end)),
    act(function(a) a.energy, a.work = a.energy - 1, a.work + 1; return a.work % 8 == 0 end))

  local agents = {}
  for i = 1, 100 do agents[i] = { energy = nextInt(100), hunger = nextInt(60), threat = 0, food = 0, work = 0 } end
  local sum = 0
  for _ = 1, n do
    local target = agents[nextInt(#agents) + 1]
    target.threat = target.threat + 9
    for i = 1, #agents do
      local agent = agents[i]
      agent.hunger = agent.hunger + 2
      if tree:tick(agent) == SUCCESS then sum = sum + agent.energy end
    end
  end
  return sum
end

local n = tonumber(arg and arg[1]) or 12000
run(math.min(n, 600))
local started = os.clock()
local checksum = run(n)
print(string.format("decisions checksum=%.0f ms=%.3f", checksum, (os.clock() - started) * 1000))
