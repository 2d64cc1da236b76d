# Sums up several runs of frames.cs or frames.lua, one to a line. Other work on the machine can only lengthen a frame, so
# the run with the shortest worst frame counts. Where a frame does the same work in each run, as Codicil's do, taking
# each frame at its best leaves less noise still.
BEGIN { firstFrame = 2; firstWarm = firstFrame + 60 }
{
    worst = warming = total = 0
    for (i = firstFrame; i <= NF; i++) {
        if (i < firstWarm) {
            if ($i > warming) warming = $i
            continue
        }
        total += $i
        if ($i > worst) worst = $i
        if (NR == 1 || $i < best[i]) best[i] = $i
    }
    if (NR > 1 && worst >= shortest) next
    shortest = worst
    summary = sprintf("worst frame %.2f ms, mean %.2f ms, worst in warm-up %.2f ms, peak heap %d MB", worst,
        total / (NF - firstWarm + 1), warming, $1)
}
END {
    for (i in best) if (best[i] > worstAtBest) worstAtBest = best[i]
    printf "%s; with each frame at its best %.2f ms\n", summary, worstAtBest
}
