; The outputs for the rows from %start to %stop. Each column is padded to a whole vector.
define void @run(ptr %parameters, ptr %columns, i64 %stride, i64 %start, i64 %stop, ptr %results,
                 ptr %scratch) nounwind {
entry:
  br label %loop
loop:
  %i = phi i64 [%start, %entry], [%next, %loop]
  %row = getelementptr double, ptr %columns, i64 %i
  %out = getelementptr double, ptr %results, i64 %i
  call void @rows(ptr %parameters, ptr %row, i64 %stride, i64 $LANES, ptr %out, ptr %scratch)
  %next = add i64 %i, $LANES
  %more = icmp slt i64 %next, %stop
  br i1 %more, label %loop, label %done
done:
  ret void
}
