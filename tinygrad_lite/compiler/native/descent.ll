; Gradient descent around @rows, which adds each row's gradient and loss to running sums.
;
; A step's batch is cut into a fixed number of blocks. Each block is summed by itself, and the
; blocks are added in order, so it does not matter which thread sums which.
;
; %shared[0] is the signal to stop. %shared[8] is the next step: it goes from there up to %stop.

define void @alone($JOB, i64 %stop) nounwind {
entry:
  %next = getelementptr i64, i64* %shared, i64 8
  %start = load i64, i64* %next
  br label %sum
sum:
  %step = phi i64 [%start, %entry], [%step, %sum], [%step.1, %moved]
  %block = phi i64 [0, %entry], [%block.1, %sum], [0, %moved]
  call void @sum_block($JOB, i64 %step, i64 %block)
  %block.1 = add i64 %block, 1
  %more = icmp ult i64 %block.1, $BLOCKS
  br i1 %more, label %sum, label %move
move:
  %fine = call i1 @finish($JOB, i64 %step)
  br i1 %fine, label %moved, label %done
moved:
  %step.1 = add i64 %step, 1
  store i64 %step.1, i64* %next
  %again = icmp ult i64 %step.1, %stop
  br i1 %again, label %sum, label %done
done:
  ret void
}

; The epoch of a step, and the first row and the size of its batch.
define internal { i64, i64, i64 } @locate(i64 %rows, i64 %batch, i64 %step) nounwind {
entry:
  %whole = icmp eq i64 %rows, %batch
  br i1 %whole, label %done, label %divide
divide:
  %last_row = sub i64 %rows, 1
  %last_batch = udiv i64 %last_row, %batch
  %batches = add i64 %last_batch, 1
  %quotient = udiv i64 %step, %batches
  %nth = urem i64 %step, %batches
  %product = mul i64 %nth, %batch
  br label %done
done:
  %epoch = phi i64 [%step, %entry], [%quotient, %divide]
  %first = phi i64 [0, %entry], [%product, %divide]
  %left = sub i64 %rows, %first
  %size = call i64 @llvm.umin.i64(i64 %batch, i64 %left)
  %one = insertvalue { i64, i64, i64 } undef, i64 %epoch, 0
  %two = insertvalue { i64, i64, i64 } %one, i64 %first, 1
  %three = insertvalue { i64, i64, i64 } %two, i64 %size, 2
  ret { i64, i64, i64 } %three
}

; Sum one block of a step's batch into its own place in %totals. Whole batches are %packed already.
define internal void @sum_block($JOB, i64 %step, i64 %block) nounwind {
entry:
  %found = call { i64, i64, i64 } @locate(i64 %rows, i64 %batch, i64 %step)
  %epoch = extractvalue { i64, i64, i64 } %found, 0
  %first = extractvalue { i64, i64, i64 } %found, 1
  %size = extractvalue { i64, i64, i64 } %found, 2
  %padded = add i64 %size, $LAST_LANE
  %vectors = udiv i64 %padded, $LANES
  %low = mul i64 %vectors, %block
  %high = add i64 %low, %vectors
  %from = udiv i64 %low, $BLOCKS
  %to = udiv i64 %high, $BLOCKS
  %is_packed = icmp ne double* %packed, null
  br label %check
check:
  %v = phi i64 [%from, %entry], [%v.1, %add]
  %signal = load atomic i64, i64* %shared monotonic, align 8
  %wanted = icmp eq i64 %signal, 0
  %more = icmp ult i64 %v, %to
  %go_on = and i1 %wanted, %more
  br i1 %go_on, label %span, label %done
span:
  %left = sub i64 %to, %v
  %count = call i64 @llvm.umin.i64(i64 %left, i64 $SPAN)
  %skipped = mul i64 %v, $VECTOR
  %ready = getelementptr double, double* %packed, i64 %skipped
  br i1 %is_packed, label %add, label %fetch
fetch:
  %earlier = mul i64 %epoch, %rows
  %place = add i64 %earlier, %first
  %own_picks = getelementptr i32, i32* %picks, i64 %place
  call void @gather(i64* %columns, i32* %own_picks, i64 %size, i64 %v, i64 %count, double* %chunk)
  br label %add
add:
  %data = phi double* [%ready, %span], [%chunk, %fetch]
  call void @rows(double* %state, double* %data, i64 %count, double* %sums, i64 0, double* %scratch, i32* $PLAN)
  %v.1 = add i64 %v, %count
  br label %check
done:
  %offset = mul i64 %block, $TOTALS
  %total = getelementptr double, double* %totals, i64 %offset
  call void @fold(double* %sums, double* %total)
  ret void
}

; Note the loss and move the parameters, unless a total is not finite or the signal has come.
; With no %rates, only the loss is wanted.
define internal i1 @finish($JOB, i64 %step) nounwind {
entry:
  %scale = alloca double
  %flaws = alloca double, i32 8
  call void @add_blocks(double* %totals, double* %flaws)
  %flaws.8 = bitcast double* %flaws to <8 x double>*
  %flaw = load <8 x double>, <8 x double>* %flaws.8, align 8
  %lanes = fcmp uno <8 x double> %flaw, %flaw
  %bits = bitcast <8 x i1> %lanes to i8
  %finite = icmp eq i8 %bits, 0
  %signal = load atomic i64, i64* %shared monotonic, align 8
  %wanted = icmp eq i64 %signal, 0
  %moves = icmp ne double* %rates, null
  %fine = and i1 %finite, %wanted
  %go_on = and i1 %fine, %moves
  br i1 %go_on, label %move, label %done
move:
  %found = call { i64, i64, i64 } @locate(i64 %rows, i64 %batch, i64 %step)
  %epoch = extractvalue { i64, i64, i64 } %found, 0
  %size = extractvalue { i64, i64, i64 } %found, 2
  %size.f = sitofp i64 %size to double
  %inverse = fdiv double 1.0, %size.f
  store double %inverse, double* %scale
  %nth = mul i64 %step, %rate_spacing
  %lr = getelementptr double, double* %rates, i64 %nth
  call void @update(double* %state, double* %totals, double* %lr, double* %scale)
  %last = getelementptr double, double* %totals, i64 $LOSS
  %loss = load double, double* %last
  %rows.f = sitofp i64 %rows to double
  %share = fdiv double %loss, %rows.f
  %entry.history = getelementptr double, double* %history, i64 %epoch
  %so_far = load double, double* %entry.history
  %mean = fadd double %so_far, %share
  store double %mean, double* %entry.history
  br label %done
done:
  ret i1 %go_on
}

declare i64 @llvm.umin.i64(i64, i64)
