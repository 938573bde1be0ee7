; Copy %count vectors of rows from their columns into %chunk, starting with vector %first of a batch
; of %size rows. %picks holds the numbers of the batch's rows, unless they are simply in order.
; A lane past the last row repeats that row, with a weight of 0.
define void @gather(i64* %columns, i32* %picks, i64 %size, i64 %first, i64 %count, double* %chunk) nounwind {
entry:
  %last = sub i64 %size, 1
  %skipped = mul i64 %first, $LANES
  %lanes = mul i64 %count, $LANES
  %in_order = icmp eq i32* %picks, null
  br label %lane
lane:
  %k = phi i64 [0, %entry], [%k.1, %next]
  %i = add i64 %skipped, %k
  %is_real = icmp ult i64 %i, %size
  %place = select i1 %is_real, i64 %i, i64 %last
  %v = udiv i64 %k, $LANES
  %l = urem i64 %k, $LANES
  %vector = mul i64 %v, $VECTOR
  %start = add i64 %vector, %l
  br i1 %in_order, label %check, label %pick
pick:
  %entry.picks = getelementptr i32, i32* %picks, i64 %place
  %picked.32 = load i32, i32* %entry.picks
  %picked = zext i32 %picked.32 to i64
  br label %check
check:
  %row = phi i64 [%place, %lane], [%picked, %pick], [%row, %copy]
  %c = phi i64 [0, %lane], [0, %pick], [%c.1, %copy]
  %offset = phi i64 [%start, %lane], [%start, %pick], [%offset.1, %copy]
  %target = getelementptr double, double* %chunk, i64 %offset
  %more = icmp ult i64 %c, $COLUMNS
  br i1 %more, label %copy, label %copied
copy:
  %entry.columns = getelementptr i64, i64* %columns, i64 %c
  %address = load i64, i64* %entry.columns
  %column = inttoptr i64 %address to double*
  %source = getelementptr double, double* %column, i64 %row
  %number = load double, double* %source
  store double %number, double* %target
  %c.1 = add i64 %c, 1
  %offset.1 = add i64 %offset, $LANES
  br label %check
copied:
  br i1 $WEIGHTED, label %weigh, label %next
weigh:
  %weight = uitofp i1 %is_real to double
  store double %weight, double* %target
  br label %next
next:
  %k.1 = add i64 %k, 1
  %again = icmp ult i64 %k.1, %lanes
  br i1 %again, label %lane, label %done
done:
  ret void
}
