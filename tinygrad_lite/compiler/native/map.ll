; The outputs for the vectors of rows from %first to %stop. Each has a column of %stride floats.
define void @map(double* %parameters, i64* %columns, i64 %rows, i64 %first, i64 %stop, double* %results,
                 i64 %stride, double* %scratch, double* %chunk) nounwind {
entry:
  br label %vector
vector:
  %v = phi i64 [%first, %entry], [%v.1, %vector]
  call void @gather(i64* %columns, i32* null, i64 %rows, i64 %v, i64 1, double* %chunk)
  %i = mul i64 %v, $LANES
  %out = getelementptr double, double* %results, i64 %i
  call void @rows(double* %parameters, double* %chunk, i64 1, double* %out, i64 %stride, double* %scratch, i32* $PLAN)
  %v.1 = add i64 %v, 1
  %more = icmp ult i64 %v.1, %stop
  br i1 %more, label %vector, label %done
done:
  ret void
}
