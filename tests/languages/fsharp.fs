// F# and FSharp.Core: closures, structural equality, printf's reflection, and calls that need the tail. prefix.
module Program

open System

type Expr =
    | Num of int
    | Var of string
    | Add of Expr * Expr
    | Mul of Expr * Expr

type Player = { Name: string; Score: float; Items: string list }

[<Struct>]
type Wide = { A: int64; B: int64; C: string; D: float }

exception Missing of string

let rec eval env =
    function
    | Num n -> n
    | Var v -> Map.tryFind v env |> Option.defaultWith (fun () -> raise (Missing v))
    | Add(a, b) -> eval env a + eval env b
    | Mul(a, b) -> eval env a * eval env b

let (|Even|Odd|) n = if n % 2 = 0 then Even else Odd

let rec isEven n = if n = 0 then true else isOdd (n - 1)
and isOdd n = if n = 0 then false else isEven (n - 1)

// The callee has more arguments than its caller.
let rec narrow n (w: Wide) = if n = 0 then w else wide (n - 1) w w 1L 2L 3L 4L
and wide n (x: Wide) (y: Wide) a b c d = narrow n { x with A = y.A + a + b; B = x.B + c * d }

let rec sumTo n (k: int64 -> int64) = if n = 0L then k 0L else sumTo (n - 1L) (fun total -> k (total + n))

type IBouncer =
    abstract Bounce: IBouncer * int * 'T -> 'T

let bouncer () =
    { new IBouncer with
        member this.Bounce(other, n, value) = if n = 0 then value else other.Bounce(this, n - 1, value) }

let section name body =
    printfn "== %s" name
    try body () with e -> printfn "section failed: %s: %s" (e.GetType().Name) e.Message

[<EntryPoint>]
let main _ =
    section "unions and records" (fun () ->
        let tree = Add(Num 2, Mul(Var "x", Num 7))
        printfn "%d %b %d" (eval (Map.add "x" 3 Map.empty) tree) (tree = Add(Num 2, Num 1)) (compare tree (Num 1))
        try eval Map.empty tree |> ignore with Missing v -> printfn "missing %s" v
        let player = { Name = "Ada"; Score = 1.5; Items = [ "rope"; "lamp" ] }
        printfn "%A\n%A\n%O" tree { player with Score = 2.0 } (Some(1, 'c')))
    section "printf" (fun () ->
        printfn "%5d|%-5d|%05x|%8.3f|%e|%g|%c|%M|%10s" 42 42 255 Math.PI 1234.5 1e-7 'z' 1.10M "right"
        printfn $"{List.sum [ 1..10 ]} %.2f{sqrt 2.0} {2I ** 100}")
    section "collections" (fun () ->
        let fibs = Seq.unfold (fun (a, b) -> Some(a, (b, a + b))) (0L, 1L)
        printfn "%A" (fibs |> Seq.filter (function n when n % 2L = 0L -> true | _ -> false) |> Seq.take 8 |> Seq.toList)
        let nested = seq { for i in 1..3 do try yield! [ i; -i ] finally printf "f%d " i }
        printfn "%A" (Seq.toArray nested)
        printfn "%A" ([ 1..9 ] |> List.groupBy (function Even -> "even" | Odd -> "odd"))
        printfn "%A %A" (Set [ 3; 1; 2 ] - Set [ 2 ]) (Array2D.init 2 3 (fun r c -> r * 3 + c))
        let counter = ref 0
        let next = lazy (counter.Value <- counter.Value + 1; counter.Value)
        printfn "%d %d" next.Value (next.Force()))
    section "async" (fun () ->
        let square n = async { do! Async.Sleep 1
                               return n * n }
        printfn "%A" ([ 1..4 ] |> List.map square |> Async.Parallel |> Async.RunSynchronously)
        printfn "%d" (task { let! n = square 9
                             return n + 1 }).Result)
    section "resources" (fun () ->
        use stream = Reflection.Assembly.GetExecutingAssembly().GetManifestResourceStream "greeting.txt"
        printf "%s" ((new IO.StreamReader(stream)).ReadToEnd()))
    section "tail calls" (fun () ->
        printfn "%b" (isEven 1000001)
        printfn "%d" (narrow 300000 { A = 0L; B = 0L; C = "c"; D = 0.0 }).B
        printfn "%d" (sumTo 200000L id)
        printfn "%s" ((bouncer ()).Bounce(bouncer (), 500000, "landed")))
    3
