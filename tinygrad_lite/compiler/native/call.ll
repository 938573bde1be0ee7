; One call of a jitted function. The memory holds its inputs, its outputs, and scratch space.
define void @call(double* %inputs) nounwind {
  %outputs = getelementptr double, double* %inputs, i64 $INPUTS
  %scratch = getelementptr double, double* %outputs, i64 $OUTPUTS
  call void @rows(double* %inputs, double* null, i64 1, double* %outputs, i64 1, double* %scratch, i32* $PLAN)
  ret void
}
