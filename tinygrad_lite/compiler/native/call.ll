; One call of a jitted function. The memory holds its inputs, then its outputs, then scratch space.
define void @run(ptr %inputs) nounwind {
  %outputs = getelementptr double, ptr %inputs, i64 $PARAMETERS
  %scratch = getelementptr double, ptr %outputs, i64 $OUTPUTS
  call void @rows(ptr %inputs, ptr null, i64 1, i64 1, ptr %outputs, ptr %scratch)
  ret void
}
