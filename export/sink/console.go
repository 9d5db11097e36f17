package sink

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"topiclens/export/aspect"
)

// console prints each proposal as one line of JSON.
type console struct {
	out     io.Writer
	outcome Outcome
}

func (c *console) Write(_ context.Context, proposals []aspect.Proposal) error {
	for i := range proposals {
		line, err := proposals[i].Encode(false)
		if err == nil && c.outcome.Err == nil {
			if _, err := c.out.Write(append(line, '\n')); err != nil {
				c.outcome.Err = fmt.Errorf("cannot write to standard output: %w; check what it is sent to", err)
			}
		}
		if err = cmp.Or(err, c.outcome.Err); err != nil {
			c.outcome.fail(&proposals[i], err)
		} else {
			c.outcome.Written++
		}
	}
	return c.outcome.Err
}

func (c *console) Flush(context.Context) Outcome { return c.outcome }

func (c *console) Close(context.Context, bool) Outcome { return c.outcome }
