; Every thread runs this. It takes the next block of the open step, and whichever thread finishes a
; step's last block moves the parameters and opens the next step. No thread leads, so one that has
; lost its core holds the others up only while it holds a block.
;
; %shared[9] counts the blocks that are taken, and %shared[10] those that are finished.
define void @together($JOB, i64 %stop, void ()* %yield) nounwind {
entry:
  %open = getelementptr i64, i64* %shared, i64 8  ; A cache line away from the signal to stop.
  %taken = getelementptr i64, i64* %shared, i64 9
  %finished = getelementptr i64, i64* %shared, i64 10
  br label %look
look:
  %waited = phi i64 [0, %entry], [%waited.1, %wait], [0, %give_way], [0, %claim], [0, %sum], [0, %publish]
  %ticket = load atomic i64, i64* %taken monotonic, align 8
  %step = udiv i64 %ticket, $BLOCKS
  %signal = load atomic i64, i64* %shared monotonic, align 8
  %wanted = icmp eq i64 %signal, 0
  %more = icmp ult i64 %step, %stop
  %go_on = and i1 %wanted, %more
  br i1 %go_on, label %is_open, label %done
is_open:
  %opened = load atomic i64, i64* %open acquire, align 8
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
  %swap = cmpxchg i64* %taken, i64 %ticket, i64 %ticket.1 monotonic monotonic
  %won = extractvalue { i64, i1 } %swap, 1
  br i1 %won, label %sum, label %look
sum:
  %block = urem i64 %ticket, $BLOCKS
  call void @sum_block($JOB, i64 %step, i64 %block)
  %before = atomicrmw add i64* %finished, i64 1 acq_rel
  %in_step = urem i64 %before, $BLOCKS
  %in_step.1 = add i64 %in_step, 1
  %was_last = icmp eq i64 %in_step.1, $BLOCKS
  br i1 %was_last, label %move, label %look
move:
  %fine = call i1 @finish($JOB, i64 %step)
  br i1 %fine, label %publish, label %halt
publish:
  %step.1 = add i64 %step, 1
  store atomic i64 %step.1, i64* %open release, align 8
  br label %look
halt:
  store atomic i64 1, i64* %shared monotonic, align 8
  br label %done
done:
  ret void
}
