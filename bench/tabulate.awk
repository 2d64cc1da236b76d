# Turns lines of "workload TAB runtime TAB milliseconds" into a Markdown table of the best times. Below it, for each of
# the comma-separated `baselines`, is the geometric mean of each runtime's time divided by the baseline's.
BEGIN { FS = "\t" }

!($1 in isWorkload) { isWorkload[$1]; workloads[++workloadCount] = $1 }
!($2 in isRuntime) { isRuntime[$2]; runtimes[++runtimeCount] = $2 }
!(($1, $2) in best) || $3 + 0 < best[$1, $2] { best[$1, $2] = $3 + 0 }

function printRow(label, cells,    r) {
    printf "| %-28s |", label
    for (r = 1; r <= runtimeCount; r++) printf " %18s |", cells[r]
    print ""
}

function geometricMeanRatio(runtime, baseline,    w, sum) {
    for (w = 1; w <= workloadCount; w++) sum += log(best[workloads[w], runtime] / best[workloads[w], baseline])
    return exp(sum / workloadCount)
}

END {
    printRow("workload", runtimes)
    for (r = 1; r <= runtimeCount; r++) row[r] = "-----------------:"
    printRow("----------------------------", row)
    for (w = 1; w <= workloadCount; w++) {
        for (r = 1; r <= runtimeCount; r++) row[r] = sprintf("%.1f", best[workloads[w], runtimes[r]])
        printRow(workloads[w], row)
    }
    baselineCount = split(baselines, baselineNames, ",")
    for (b = 1; b <= baselineCount; b++) {
        for (r = 1; r <= runtimeCount; r++) row[r] = sprintf("%.3f", geometricMeanRatio(runtimes[r], baselineNames[b]))
        printRow("geomean / " baselineNames[b], row)
    }
}
