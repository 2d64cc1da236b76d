# Draws the two tables of workloads in the output of `./dev bench` as SVG: a row for each workload, and a dot for each
# runtime's speed over the baseline's.
# usage: awk [-v baseline=COLUMN] -f scripts/chart.awk bench.txt >docs/images/speed.svg
BEGIN {
    FS = " *\\| *"
    if (baseline == "") baseline = "luajit -joff"
    # Okabe and Ito's palette, which colour-blind readers can tell apart.
    split("#0072B2 #56B4E9", blues, " ")
    split("#CC79A7 #E69F00 #009E73 #D55E00 #000000", others, " ")
    width = 760; left = 130; right = 30; top = 88; rowHeight = 18
}

tolower($2) == "workload" && ++tableCount <= 2 {
    firstRuntime = runtimeCount + 1
    for (field = 3; field < NF; field++) {
        runtimes[++runtimeCount] = $field
        if ($field == baseline) base = runtimeCount
        else colours[runtimeCount] = tolower($field) ~ /^codicil/ ? blues[++blueCount] : others[++otherCount]
    }
    isInTable = 1
    next
}
!/^\|/ { isInTable = 0 }
isInTable && base && $3 ~ /^[0-9.]+$/ {
    if (!($2 in rowOf)) {
        rows[rowOf[$2] = ++rowCount] = $2
        baseTime[$2] = $(base + 2)
    }
    for (r = firstRuntime; r <= runtimeCount; r++) {
        doublings = speed[rowOf[$2], r] = log(baseTime[$2] / $(r - firstRuntime + 3)) / log(2)
        total[r] += doublings
        while (doublings < lowest) lowest--
        while (doublings > highest) highest++
    }
}

function xOf(doublings) { return left + (doublings - lowest) / (highest - lowest) * (width - left - right) }
function text(x, y, attributes, words) { printf "<text x=\"%.1f\" y=\"%d\" %s>%s</text>\n", x, y, attributes, words }
function dot(x, y, runtime) {
    printf "<circle cx=\"%.1f\" cy=\"%d\" r=\"4.5\" fill=\"%s\"/>\n", x, y, colours[runtime]
}
function line(x1, y1, x2, y2, colour) {
    printf "<path d=\"M%.1f %dL%.1f %d\" stroke=\"%s\"/>\n", x1, y1, x2, y2, colour
}

END {
    if (!rowCount || highest == lowest) {
        print "chart: the input has no table of workloads that compares something with '" baseline "'" >"/dev/stderr"
        exit 1
    }
    for (r = 1; r <= runtimeCount; r++) speed[rowCount + 1, r] = total[r] / rowCount
    rows[++rowCount] = "geometric mean"
    bottom = top + rowCount * rowHeight

    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" " \
        "font-size=\"12\" fill=\"#222\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n", width, bottom + 28
    text(16, 24, "font-size=\"14\" font-weight=\"bold\"", "Speed over " baseline "; further right is faster")
    x = 22; y = 44
    for (r = 1; r <= runtimeCount; r++) {
        if (r == base) continue
        label = sprintf("%s (%.2fx)", runtimes[r], 2 ^ speed[rowCount, r])
        span = 28 + 6.5 * length(label)
        if (x + span > width) { x = 22; y += rowHeight }
        dot(x, y, r)
        text(x + 9, y + 4, "", label)
        x += span
    }
    for (tick = lowest; tick <= highest; tick++) {
        line(xOf(tick), top - rowHeight / 2, xOf(tick), bottom - rowHeight / 2, tick ? "#e2e2e2" : "#555")
        text(xOf(tick), bottom + 8, "text-anchor=\"middle\"", tick < 0 ? "1/" 2 ^ (-tick) : 2 ^ tick "x")
    }
    for (row = 1; row <= rowCount; row++) {
        y = top + (row - 1) * rowHeight
        line(left, y, width - right, y, row < rowCount ? "#f0f0f0" : "#999")
        text(left - 12, y + 4, "text-anchor=\"end\"" (row < rowCount ? "" : " font-weight=\"bold\""), rows[row])
        for (r = runtimeCount; r >= 1; r--) if (r != base) dot(xOf(speed[row, r]), y, r)
    }
    print "</svg>"
}
