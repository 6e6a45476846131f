package plan

// Window adds, after its input's columns, functions of the rows around each
// row. It keeps its input's order.
type Window struct {
	Input Node
}

// Columns implements [Node].
func (w *Window) Columns() []*Column { return w.Input.Columns() }

// Inputs implements [Node].
func (w *Window) Inputs() []*Node { return []*Node{&w.Input} }

func (*Window) String() string { return "Window" }
