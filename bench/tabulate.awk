# Turns lines of "workload TAB runtime TAB time TAB set" into a Markdown table of the best times. Below it, for each of
# the comma-separated `baselines` and each set, is the geometric mean of the baseline's time divided by each runtime's.
BEGIN { FS = "\t" }

!($1 in setOf) { setOf[$1] = $4; workloads[++workloadCount] = $1 }
!($4 in setSize) { setSize[$4] = 0; sets[++setCount] = $4 }
!($2 in isRuntime) { isRuntime[$2]; runtimes[++runtimeCount] = $2 }
!(($1, $2) in best) || $3 + 0 < best[$1, $2] { best[$1, $2] = $3 + 0 }

function printRow(label, cells,    r) {
    printf "| %-37s |", label
    for (r = 1; r <= runtimeCount; r++) printf " %18s |", cells[r]
    print ""
}

function meanSpeed(runtime, baseline, set,    w, sum) {
    for (w = 1; w <= workloadCount; w++)
        if (setOf[workloads[w]] == set) sum += log(best[workloads[w], baseline] / best[workloads[w], runtime])
    return exp(sum / setSize[set])
}

END {
    printRow("workload", runtimes)
    for (r = 1; r <= runtimeCount; r++) row[r] = "-----------------:"
    printRow("-------------------------------------", row)
    for (w = 1; w <= workloadCount; w++) {
        setSize[setOf[workloads[w]]]++
        for (r = 1; r <= runtimeCount; r++) row[r] = sprintf("%.1f", best[workloads[w], runtimes[r]])
        printRow(workloads[w], row)
    }
    baselineCount = split(baselines, baselineNames, ",")
    for (b = 1; b <= baselineCount; b++)
        for (s = 1; s <= setCount; s++) {
            for (r = 1; r <= runtimeCount; r++) row[r] = sprintf("%.2fx", meanSpeed(runtimes[r], baselineNames[b], sets[s]))
            printRow(sets[s] ": speed over " baselineNames[b], row)
        }
}
