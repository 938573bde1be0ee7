; The shuffle of python.py, with the same draws. It leaves each epoch's order in %orders.
define void @shuffle(i32* %order, i64 %rows, i32* %draws, i64 %epochs, i32* %orders) nounwind {
entry:
  br label %epoch
epoch:
  %e = phi i64 [0, %entry], [%e.1, %next]
  %first = mul i64 %e, %rows
  br label %swap
swap:
  %i = phi i64 [0, %epoch], [%i.1, %swap]
  %i.1 = add i64 %i, 1
  %k = add i64 %first, %i
  %source = getelementptr i32, i32* %draws, i64 %k
  %draw.32 = load i32, i32* %source
  %draw = zext i32 %draw.32 to i64
  %scaled = mul i64 %draw, %i.1
  %j = lshr i64 %scaled, 32
  %at_i = getelementptr i32, i32* %order, i64 %i
  %at_j = getelementptr i32, i32* %order, i64 %j
  %a = load i32, i32* %at_i
  %b = load i32, i32* %at_j
  store i32 %b, i32* %at_i
  store i32 %a, i32* %at_j
  %more = icmp ult i64 %i.1, %rows
  br i1 %more, label %swap, label %copy
copy:
  %c = phi i64 [0, %swap], [%c.1, %copy]
  %from = getelementptr i32, i32* %order, i64 %c
  %row = load i32, i32* %from
  %place = add i64 %first, %c
  %to = getelementptr i32, i32* %orders, i64 %place
  store i32 %row, i32* %to
  %c.1 = add i64 %c, 1
  %copying = icmp ult i64 %c.1, %rows
  br i1 %copying, label %copy, label %next
next:
  %e.1 = add i64 %e, 1
  %again = icmp ult i64 %e.1, %epochs
  br i1 %again, label %epoch, label %done
done:
  ret void
}
