-- Sorting players, querying them and printing the best. n is the number of matches.
local sort, floor, byte = table.sort, math.floor, string.byte

-- Park-Miller generator; every intermediate value is exact in a double.
local seed = 1

local function nextInt(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local function isAhead(a, b)
  if a.score ~= b.score then return a.score > b.score end
  return a.id < b.id
end

local function run(n)
  seed = 313
  local players = {}
  for i = 0, 199 do players[i + 1] = { id = i, team = i % 4, name = "player" .. i, score = 0, deaths = 0 } end
  local hash = 0
  for _ = 1, n do
    for i = 1, #players do
      local player = players[i]
      player.score = floor(player.score / 2) + nextInt(1000)
      player.deaths = nextInt(10)
    end
    sort(players, isAhead)
    for team = 0, 3 do
      local total = 0
      for i = 1, #players do
        if players[i].team == team then total = total + players[i].score end
      end
      hash = (hash * 31 + total) % 1000000007
    end
    for i = 1, #players do
      if players[i].deaths == 0 then hash = hash + 1 end
    end
    local shown = 0
    for i = 1, #players do
      local player = players[i]
      if player.deaths < 5 then
        local line = player.name .. ": " .. player.score .. "/" .. player.deaths
        hash = (hash * 31 + #line + byte(line, -3)) % 1000000007
        shown = shown + 1
        if shown == 10 then break end
      end
    end
  end
  return hash
end

local n = tonumber(arg and arg[1]) or 1500
run(math.min(n, 75))
local started = os.clock()
local checksum = run(n)
print(string.format("leaderboard checksum=%.0f ms=%.3f", checksum, (os.clock() - started) * 1000))
