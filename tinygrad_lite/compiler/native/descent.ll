; Gradient descent around @rows, which adds each row's gradient and loss to running sums.
;
; A step's batch is cut into a fixed number of blocks. Any thread may sum any block, and the blocks
; are added in order, so the number of threads never changes a bit of the result.

; Every thread runs this. It takes the next block of the open step, and whichever thread finishes a
; step's last block moves the parameters and opens the next step. No thread leads, so one that has
; lost its core holds the others up only while it holds a block.
;
; %shared holds four counters: the stop signal, blocks taken, blocks finished, and steps finished.
define void @run(ptr %parameters, ptr %columns, i64 %stride, i64 %rows, i64 %batch, i64 %epochs,
                 double %lr, ptr %history, ptr %draws, ptr %totals, ptr %shared, ptr %yield,
                 ptr %sums, ptr %scratch) nounwind {
entry:
  %taken = getelementptr i64, ptr %shared, i64 8  ; A cache line away from the stop signal.
  %finished = getelementptr i64, ptr %shared, i64 9
  %open = getelementptr i64, ptr %shared, i64 10
  %last_row = sub i64 %rows, 1
  %last_batch = udiv i64 %last_row, %batch
  %batches = add i64 %last_batch, 1
  %steps = mul i64 %epochs, %batches
  br label %look

look:
  %waited = phi i64 [0, %entry], [%waited.1, %wait], [0, %give_way], [0, %claim], [0, %count], [0, %publish]
  %ticket = load atomic i64, ptr %taken monotonic, align 8
  %step = udiv i64 %ticket, $BLOCKS
  %stop = load atomic i64, ptr %shared monotonic, align 8
  %wanted = icmp eq i64 %stop, 0
  %more = icmp ult i64 %step, %steps
  %go_on = and i1 %wanted, %more
  br i1 %go_on, label %is_open, label %done
is_open:
  %opened = load atomic i64, ptr %open acquire, align 8
  %early = icmp ugt i64 %step, %opened
  br i1 %early, label %wait, label %claim
wait:
  %waited.1 = add i64 %waited, 1
  %patient = icmp ult i64 %waited, 20000
  br i1 %patient, label %look, label %give_way
give_way:
  call void %yield()
  br label %look
claim:
  %ticket.1 = add i64 %ticket, 1
  %swap = cmpxchg ptr %taken, i64 %ticket, i64 %ticket.1 monotonic monotonic
  %won = extractvalue { i64, i1 } %swap, 1
  br i1 %won, label %count, label %look

count:
  %epoch = udiv i64 %step, %batches
  %nth = urem i64 %step, %batches
  %first = mul i64 %nth, %batch
  %after = sub i64 %rows, %first
  %size = call i64 @llvm.smin.i64(i64 %batch, i64 %after)
  %block = urem i64 %ticket, $BLOCKS
  %row = getelementptr double, ptr %columns, i64 %first
  call void @sum_block(ptr %parameters, ptr %row, i64 %stride, i64 %size, i64 %block, ptr %totals,
                       ptr %shared, ptr %sums, ptr %scratch)
  %before = atomicrmw add ptr %finished, i64 1 acq_rel
  %in_step = urem i64 %before, $BLOCKS
  %in_step.1 = add i64 %in_step, 1
  %was_last = icmp eq i64 %in_step.1, $BLOCKS
  br i1 %was_last, label %move, label %look
move:
  %entry.history = getelementptr double, ptr %history, i64 %epoch
  call void @update(ptr %parameters, ptr %totals, double %lr, i64 %size, i64 %rows, ptr %entry.history)
  %step.1 = add i64 %step, 1
  %epoch_over = icmp eq i64 %nth, %last_batch
  %mini = icmp ne i64 %last_batch, 0
  %another = icmp ult i64 %step.1, %steps
  %mini_over = and i1 %epoch_over, %mini
  %reshuffle = and i1 %mini_over, %another
  br i1 %reshuffle, label %mix, label %publish
mix:
  %epoch.1 = add i64 %epoch, 1
  %used = mul i64 %epoch.1, %rows
  %fresh = getelementptr i32, ptr %draws, i64 %used
  call void @shuffle(ptr %columns, i64 %stride, i64 %rows, ptr %fresh)
  br label %publish
publish:
  store atomic i64 %step.1, ptr %open release, align 8
  br label %look
done:
  ret void
}

; Sum one block of a batch of %size rows into its own place in %totals.
define internal void @sum_block(ptr %parameters, ptr %batch, i64 %stride, i64 %size, i64 %block,
                                ptr %totals, ptr %shared, ptr %sums, ptr %scratch) nounwind {
entry:
  %padded = add i64 %size, $LAST_LANE
  %vectors = udiv i64 %padded, $LANES
  %low = mul i64 %vectors, %block
  %high = add i64 %low, %vectors
  %from = udiv i64 %low, $BLOCKS
  %to = udiv i64 %high, $BLOCKS
  %offset = mul i64 %block, $GROUPS
  %total = getelementptr <8 x double>, ptr %totals, i64 %offset
  br label %check
check:
  %v = phi i64 [%from, %entry], [%v.1, %vector]
  %stop = load atomic i64, ptr %shared monotonic, align 8
  %wanted = icmp eq i64 %stop, 0
  %more = icmp ult i64 %v, %to
  %go_on = and i1 %wanted, %more
  br i1 %go_on, label %vector, label %fold
vector:
  %i = mul i64 %v, $LANES
  %row = getelementptr double, ptr %batch, i64 %i
  %left = sub i64 %size, %i
  call void @rows(ptr %parameters, ptr %row, i64 %stride, i64 %left, ptr %sums, ptr %scratch)
  %v.1 = add i64 %v, 1
  br label %check
fold:  ; Adding neighbours three times turns eight running sums of eight lanes into eight numbers.
  %g = phi i64 [0, %check], [%g.1, %fold]
  %source = getelementptr <64 x double>, ptr %sums, i64 %g
  %s64 = load <64 x double>, ptr %source, align 8
  store <64 x double> zeroinitializer, ptr %source, align 8
  %e32 = shufflevector <64 x double> %s64, <64 x double> poison, $EVEN64
  %o32 = shufflevector <64 x double> %s64, <64 x double> poison, $ODD64
  %s32 = fadd <32 x double> %e32, %o32
  %e16 = shufflevector <32 x double> %s32, <32 x double> poison, $EVEN32
  %o16 = shufflevector <32 x double> %s32, <32 x double> poison, $ODD32
  %s16 = fadd <16 x double> %e16, %o16
  %e8 = shufflevector <16 x double> %s16, <16 x double> poison, $EVEN16
  %o8 = shufflevector <16 x double> %s16, <16 x double> poison, $ODD16
  %s8 = fadd <8 x double> %e8, %o8
  %target = getelementptr <8 x double>, ptr %total, i64 %g
  store <8 x double> %s8, ptr %target, align 8
  %g.1 = add i64 %g, 1
  %again = icmp ult i64 %g.1, $GROUPS
  br i1 %again, label %fold, label %done
done:
  ret void
}

; Add up the blocks, move the parameters, and add the batch's share to this epoch's loss.
define internal void @update(ptr %parameters, ptr %totals, double %lr, i64 %size, i64 %rows,
                             ptr %history) nounwind {
entry:
  %size.f = sitofp i64 %size to double
  %rate.1 = fdiv double %lr, %size.f
  %rate.0 = insertelement <8 x double> poison, double %rate.1, i32 0
  %rate = shufflevector <8 x double> %rate.0, <8 x double> poison, <8 x i32> zeroinitializer
  %moves = fcmp one double %lr, 0.0  ; With an lr of 0, only the loss is wanted.
  %count = select i1 %moves, i32 $PARAMETERS, i32 0
  %count.0 = insertelement <8 x i32> poison, i32 %count, i32 0
  %counts = shufflevector <8 x i32> %count.0, <8 x i32> poison, <8 x i32> zeroinitializer
  br label %group
group:
  %index = phi <8 x i32> [<i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %entry], [%index.1, %move]
  %g = phi i64 [0, %entry], [%g.1, %move]
  %flaw = phi <8 x double> [zeroinitializer, %entry], [%flaw.1, %move]
  %column = getelementptr <8 x double>, ptr %totals, i64 %g
  %first = load <8 x double>, ptr %column, align 8
  br label %check
check:
  %b = phi i64 [1, %group], [%b.1, %add]
  %sum = phi <8 x double> [%first, %group], [%sum.1, %add]
  %more = icmp ult i64 %b, $BLOCKS
  br i1 %more, label %add, label %move
add:
  %offset = mul i64 %b, $GROUPS
  %source = getelementptr <8 x double>, ptr %column, i64 %offset
  %part = load <8 x double>, ptr %source, align 8
  %sum.1 = fadd <8 x double> %sum, %part
  %b.1 = add i64 %b, 1
  br label %check
move:
  %target = getelementptr <8 x double>, ptr %parameters, i64 %g
  %old = load <8 x double>, ptr %target, align 8
  %change = fmul <8 x double> %rate, %sum
  %moved = fsub <8 x double> %old, %change
  %is_parameter = icmp ult <8 x i32> %index, %counts
  %new = select <8 x i1> %is_parameter, <8 x double> %moved, <8 x double> %old
  %index.1 = add <8 x i32> %index, splat (i32 8)
  store <8 x double> %new, ptr %target, align 8
  %zero_if_finite = fsub <8 x double> %new, %new
  %flaw.1 = fadd <8 x double> %flaw, %zero_if_finite
  %g.1 = add i64 %g, 1
  %again = icmp ult i64 %g.1, $GROUPS
  br i1 %again, label %group, label %done
done:  ; The loss rode in the lane after the last parameter. A parameter that broke makes it NaN.
  %loss = extractelement <8 x double> %sum, i32 $LOSS_LANE
  %rows.f = sitofp i64 %rows to double
  %share = fdiv double %loss, %rows.f
  %so_far = load double, ptr %history
  %mean = fadd double %so_far, %share
  %lanes = fcmp uno <8 x double> %flaw.1, %flaw.1
  %broken = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %lanes)
  %result = select i1 %broken, double 0x7FF8000000000000, double %mean
  store double %result, ptr %history
  ret void
}

; The Fisher-Yates shuffle of loops.py, with the same draws.
define void @shuffle(ptr %columns, i64 %stride, i64 %rows, ptr %draws) nounwind {
entry:
  br label %row
row:
  %i = phi i64 [0, %entry], [%i.1, %next]
  %i.1 = add i64 %i, 1
  %source = getelementptr i32, ptr %draws, i64 %i
  %draw.32 = load i32, ptr %source
  %draw = zext i32 %draw.32 to i64
  %scaled = mul i64 %draw, %i.1
  %j = lshr i64 %scaled, 32
  br label %check
check:
  %c = phi i64 [0, %row], [%c.1, %swap]
  %more = icmp ult i64 %c, $COLUMNS
  br i1 %more, label %swap, label %next
swap:
  %offset = mul i64 %c, %stride
  %column = getelementptr double, ptr %columns, i64 %offset
  %at_i = getelementptr double, ptr %column, i64 %i
  %at_j = getelementptr double, ptr %column, i64 %j
  %a = load double, ptr %at_i
  %b = load double, ptr %at_j
  store double %b, ptr %at_i
  store double %a, ptr %at_j
  %c.1 = add i64 %c, 1
  br label %check
next:
  %again = icmp ult i64 %i.1, %rows
  br i1 %again, label %row, label %done
done:
  ret void
}

declare i64 @llvm.smin.i64(i64, i64)
declare i1 @llvm.vector.reduce.or.v8i1(<8 x i1>)
