-- The twin of frames.cs.
-- Usage: frames.lua [LIVE_MEGABYTES]
local function newNode(next, x) return { next = next, x = x, y = 0, id = 0 } end

collectgarbage("stop")
local before = collectgarbage("count")
for _ = 1, 1000 do newNode(false, 0) end
local nodeBytes = (collectgarbage("count") - before) * 1024 / 1000
collectgarbage("restart")

local megabytes = tonumber((...) or 50)
-- Each entry holds two nodes.
local live, recent = {}, {}
for i = 1, megabytes * 2 ^ 20 / (2 * nodeBytes + 8) do live[i] = newNode(newNode(false, 0), 0) end
local seed, count, peak, times = 1, #live, 0, {}
for frame = 1, 2060 do
  local start = os.clock()
  for i = 0, 2 ^ 20 / nodeBytes / 2 - 1 do
    local node = newNode(newNode(false, i), frame)
    if i % 10 == 0 then
      seed = seed * 16807 % 2147483647
      live[seed % count + 1] = node
    else
      recent[i % 64 + 1] = node
    end
  end
  times[frame] = (os.clock() - start) * 1000
  peak = math.max(peak, collectgarbage("count"))
end
print(math.floor(peak / 1024) .. " " .. table.concat(times, " "))
