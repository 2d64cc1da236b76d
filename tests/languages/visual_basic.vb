' Visual Basic and its runtime: checked arithmetic, late binding, On Error, static locals and embedded resources.
Imports System
Imports System.Collections.Generic
Imports System.Linq
Imports Microsoft.VisualBasic

Class Bell
    Public Event Rang(times As Integer)
    Public Property Pitch As Integer = 440

    Public Function Ring(Optional times As Integer = 1) As String
        RaiseEvent Rang(times)
        Return "rang " & times
    End Function
End Class

Module Program
    WithEvents Door As New Bell

    Sub Answer(times As Integer) Handles Door.Rang
        Static total As Integer = 100
        total += times
        Console.WriteLine("total " & total)
    End Sub

    Sub Arithmetic()
        Dim big = Integer.MaxValue, half = 2.5
        Console.WriteLine($"{CInt(half)} {CInt(half + 1)} {big \ 7} {-big Mod 7} {half ^ 3} {CInt(big > 0)} {CDec(half) / 3}")
        Try
            big += 1
        Catch e As OverflowException When big > 0
            Console.WriteLine(e.Message)
        End Try
    End Sub

    Sub Arrays()
        Dim grid(1, 2) As Integer
        grid(1, 2) = 5
        ReDim Preserve grid(1, 4)
        Console.WriteLine($"{UBound(grid, 2)} {grid(1, 2)} {grid.Length}")
        Dim groups = From n In Countdown(9) Group By Rest = n Mod 3 Into Total = Sum(n) Order By Rest
        Console.WriteLine(String.Join(" ", groups))
    End Sub

    Iterator Function Countdown(start As Integer) As IEnumerable(Of Integer)
        For i = start To 1 Step -1
            Yield i
        Next
    End Function

    Sub LateBinding()
        Dim thing As Object = Door, number As Object = "12"
        thing.Pitch += 2
        Console.WriteLine(thing.Ring(times:=3) & " " & thing.Ring() & " " & thing.Pitch)
        Console.WriteLine((number + 1) & " " & (number * 1.5) & " " & TypeName(number / 4))
    End Sub

    Sub Text()
        Dim word = "interpreter"
        Mid(word, 1, 5) = "INTER"
        Console.WriteLine($"{word} {Left(word, 3)} {InStr(word, "pre")} {word Like "I*t?r"} {Val("12.5kg")} {Hex(255)}")
    End Sub

    Sub OnErrorResumeNext()
        Dim zero = 0
        On Error Resume Next
        Console.WriteLine(1 \ zero)
        Console.WriteLine(Err.Number & " " & Err.Description)
    End Sub

    Sub Resources()
        Dim own = GetType(Bell).Assembly
        Console.WriteLine(String.Join(",", own.GetManifestResourceNames()))
        Console.WriteLine(own.GetManifestResourceInfo("greeting.txt").ResourceLocation.ToString())
        Console.WriteLine(own.GetManifestResourceStream("absent") Is Nothing)
        Using stream = own.GetManifestResourceStream("greeting.txt")
            Console.WriteLine($"{stream.Length} {stream.CanWrite} {stream.Seek(2, IO.SeekOrigin.Begin)}")
            Console.Write(New IO.StreamReader(stream).ReadToEnd())
        End Using
    End Sub

    Sub Main()
        For Each section In New Action() {AddressOf Arithmetic, AddressOf Arrays, AddressOf LateBinding, AddressOf Text,
                AddressOf OnErrorResumeNext, AddressOf Resources}
            Console.WriteLine("== " & section.Method.Name)
            Try
                section()
            Catch e As Exception
                Console.WriteLine($"section failed: {e.GetType()}: {e.Message}")
            End Try
        Next
    End Sub
End Module
