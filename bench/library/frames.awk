# Sums up several runs of frames.cs or frames.lua, one to a line. Other work on the machine can only lengthen a frame, and
# a frame does the same work in each run. So the worst frame is given twice: in the best run, and with each at its best.
BEGIN { firstFrame = 2; firstWarm = firstFrame + 60 }
{
    worst = 0
    for (i = firstFrame; i <= NF; i++) {
        if (NR == 1 || $i < best[i]) best[i] = $i
        if (i >= firstWarm && $i > worst) worst = $i
    }
    if (NR == 1 || worst < worstOfBestRun) worstOfBestRun = worst
    peak = $1
    last = NF
}
END {
    worst = 0
    for (i = firstFrame; i < firstWarm; i++) if (best[i] > worstWarming) worstWarming = best[i]
    for (i = firstWarm; i <= last; i++) {
        total += best[i]
        if (best[i] > worst) worst = best[i]
    }
    printf "worst frame %.2f ms, or %.2f ms in one run, mean %.2f ms, worst in warm-up %.2f ms, peak heap %d MB\n",
        worst, worstOfBestRun, total / (last - firstWarm + 1), worstWarming, peak
}
