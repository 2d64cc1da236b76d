-- Patrolling guards written as coroutines that wait and call one another. n is the number of frames.
local wrap, yield = coroutine.wrap, coroutine.yield

-- Park-Miller generator; every intermediate value is exact in a double.
local seed = 1

local function nextInt(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local function walkTo(guard, x, y)
  while guard.x ~= x or guard.y ~= y do
    if guard.x ~= x then
      guard.x = guard.x + (guard.x < x and 1 or -1)
    else
      guard.y = guard.y + (guard.y < y and 1 or -1)
    end
    yield(0)
  end
end

local function fire(guard, rounds)
  for _ = 1, rounds do
    guard.shots = guard.shots + 1
    yield(1)
  end
end

local function patrol(guard)
  while true do
    walkTo(guard, nextInt(16), nextInt(16))
    if nextInt(3) == 0 then fire(guard, 1 + nextInt(4)) end
    yield(nextInt(3))
  end
end

local function run(n)
  seed = 4421
  local guards = {}
  for i = 1, 200 do guards[i] = { x = 0, y = 0, shots = 0, sleep = 0, script = wrap(patrol) } end
  for _ = 1, n do
    for i = 1, #guards do
      local guard = guards[i]
      if guard.sleep > 0 then guard.sleep = guard.sleep - 1 else guard.sleep = guard.script(guard) end
    end
  end
  local sum = 0
  for _, guard in ipairs(guards) do sum = sum + guard.x + guard.y * 16 + guard.shots * 256 end
  return sum
end

local n = tonumber(arg and arg[1]) or 12000
run(math.min(n, 600))
local started = os.clock()
local checksum = run(n)
print(string.format("coroutines checksum=%.0f ms=%.3f", checksum, (os.clock() - started) * 1000))
