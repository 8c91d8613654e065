package expr

import (
	"slices"

	"github.com/doric-db/doric/column"
)

// branch is the value that some rows take.
type branch struct {
	arg   int
	rows  column.Mask
	value *column.Vector
}

func (ev *Evaluator) evalCase(in *column.Batch) error {
	remaining := ev.fullMask(0, in.Rows)
	ev.branches = ev.branches[:0]
	for i := 0; i < len(ev.args); i += 2 {
		taken, arg := ev.copyMask(1+i/2, remaining), min(i+1, len(ev.args)-1)
		if arg != i {
			if err := ev.args[i].Narrow(in, taken); err != nil {
				return err
			}
		}
		if taken.Empty() {
			continue
		}
		v, err := ev.args[arg].evalOn(in, taken)
		if err != nil {
			return err
		}
		ev.branches = append(ev.branches, branch{arg, taken, v})
		remaining.AndNot(taken)
	}
	ev.mergeBranches()
	return nil
}

func (ev *Evaluator) evalCoalesce(in *column.Batch) error {
	remaining := ev.fullMask(0, in.Rows)
	ev.branches = ev.branches[:0]
	for i := 0; !remaining.Empty(); i++ {
		v, err := ev.args[i].evalOn(in, remaining)
		if err != nil {
			return err
		}
		taken := ev.copyMask(1+i, remaining)
		if i < len(ev.args)-1 {
			isNotNull.Apply(v, taken)
		}
		ev.branches = append(ev.branches, branch{i, taken, v})
		remaining.AndNot(taken)
	}
	ev.mergeBranches()
	return nil
}

// mergeBranches builds the result from branches that between them hold each row once.
func (ev *Evaluator) mergeBranches() {
	f, branches := &ev.frame, ev.branches
	out := f.out
	widest, most := 0, 0
	for i, b := range branches {
		if count := b.rows.Count(); count > most {
			widest, most = i, count
		}
	}
	branches[0], branches[widest] = branches[widest], branches[0]
	out.Reset()
	switch out.Type.Layout() {
	case column.IntLayout:
		out.Ints = blend(out.Ints, branches, func(v *column.Vector) []int64 { return v.Ints })
	case column.WideLayout:
		out.Wides = blend(out.Wides, branches, func(v *column.Vector) []column.Int128 { return v.Wides })
	case column.FloatLayout:
		out.Floats = blend(out.Floats, branches, func(v *column.Vector) []float64 { return v.Floats })
	default:
		ev.copyBranches()
	}
	if !slices.ContainsFunc(branches, func(b branch) bool { return len(b.value.Nulls) > 0 }) {
		return
	}
	out.Nulls = column.Sized(out.Nulls, f.rows)
	clear(out.Nulls)
	for _, b := range branches {
		if nulls := b.value.Nulls; len(nulls) > 0 {
			eachIn(b.rows, func(i int) { out.Nulls[i] = nulls[i] })
		}
	}
}

// blend copies all of the first branch, which has the most rows, and patches in the others.
func blend[T any](dst []T, branches []branch, values func(*column.Vector) []T) []T {
	dst = append(dst, values(branches[0].value)...)
	for _, b := range branches[1:] {
		src := values(b.value)
		eachIn(b.rows, func(i int) { dst[i] = src[i] })
	}
	return dst
}

// copyBranches merges text or nested values.
func (ev *Evaluator) copyBranches() {
	f := &ev.frame
	out := f.out
	if ev.mergeCodes() {
		return
	}
	if out.Type.Kind.IsNested() {
		f.picks = column.Sized(f.picks, f.rows)
		picks := f.picks
		for k, b := range ev.branches {
			eachIn(b.rows, func(i int) { picks[i] = uint32(k) })
		}
		f.appends(func(out *column.Vector, i int) { out.AppendRow(ev.branches[picks[i]].value, i) })
		return
	}
	out.Resize(f.rows)
	for _, b := range ev.branches {
		v, start := b.value.Uncoded(&ev.uncoded[b.arg]), len(out.Data)
		if ev.args[b.arg].expr.Form == ConstantForm {
			out.Data = append(out.Data, v.Bytes(0)...)
			span := column.Span{Start: uint32(start), End: uint32(len(out.Data))}
			eachIn(b.rows, func(i int) { out.Spans[i] = span })
			continue
		}
		eachIn(b.rows, func(i int) {
			if start = len(out.Data); start <= maxBatchBytes || f.fits(i, 0) {
				out.Data = appendSpan(out.Data, v.Data, v.Spans[i])
				out.Spans[i] = column.Span{Start: uint32(start), End: uint32(len(out.Data))}
			}
		})
	}
}

// mergeCodes gives coded text if the branches are text constants, besides at most one that is coded itself.
func (ev *Evaluator) mergeCodes() bool {
	f, varying := &ev.frame, 0
	out := f.out
	for _, b := range ev.branches {
		if ev.args[b.arg].expr.Form == ConstantForm {
			continue
		}
		if varying++; varying > 1 || b.value.Dict == nil || b.value.Dict.Values.Len() > f.rows*entriesPerRowToComputeAll {
			return false
		}
	}
	if out.Type.Layout() != column.BytesLayout {
		return false
	}
	if ev.labels == nil || ev.labels.Size() > mostSharedBytes {
		ev.labels = new(column.Interner)
	}
	out.Codes = column.Sized(out.Codes, f.rows)
	codes := out.Codes
	for k, b := range ev.branches {
		switch {
		case b.rows.Empty():
		case b.value.Dict != nil:
			f.picks = b.rows.AppendRows(f.picks[:0])
			n := len(f.picks)
			f.picks = ev.labels.AppendCodes(f.picks, b.value, f.picks)
			for i, row := range f.picks[:n] {
				codes[row] = f.picks[n+i]
			}
		default:
			code := ev.labels.Intern(b.value.Bytes(0)) * uint32(bit(!b.value.IsNull(0)))
			if k > 0 {
				eachIn(b.rows, func(i int) { codes[i] = code })
				continue
			}
			for i := range codes {
				codes[i] = code
			}
		}
	}
	out.Dict = ev.labels.Dictionary()
	return true
}
