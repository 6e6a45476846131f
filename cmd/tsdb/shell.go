package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/tsdb/tsdb/sql/parse"
)

const (
	firstPrompt = "tsdb> "
	morePrompt  = "  ... "
	shellHelp   = "End each statement with a semicolon. Ctrl-C cancels; Ctrl-D or exit leaves."
)

var errLineDropped = errors.New("the line was dropped")

// runShell runs statements as they are typed, and carries on after errors.
func (s *session) runShell(fd int) error {
	fmt.Fprintln(s.err, shellHelp)
	lines := newPrompter(fd, s.console)
	statements := parse.NewSplitter(lines)
	for {
		lines.prompt = firstPrompt
		text, err := statements.Next()
		switch {
		case errors.Is(err, errLineDropped):
			statements = parse.NewSplitter(lines)
		case errors.Is(err, io.EOF), lines.left:
			return nil
		case err != nil:
			return err
		default:
			ctx, stop := interruptible()
			s.report(s.runText(ctx, text))
			if ctx.Err() != nil { // Ctrl-C also cancels the rest of the line
				statements = parse.NewSplitter(lines)
			}
			stop()
		}
	}
}

// prompter is a reader of the lines typed at a terminal, with editing and
// history.
type prompter struct {
	fd     int
	keys   *keyboard
	editor *term.Terminal
	prompt string
	unread bytes.Buffer
	left   bool // the user asked to leave
}

func newPrompter(fd int, c console) *prompter {
	keys := &keyboard{in: c.in}
	screen := struct {
		io.Reader
		io.Writer
	}{keys, c.err}
	return &prompter{fd: fd, keys: keys, editor: term.NewTerminal(screen, firstPrompt)}
}

func (p *prompter) Read(dst []byte) (int, error) {
	for p.unread.Len() == 0 {
		line, err := p.readLine()
		if err != nil {
			p.left = errors.Is(err, io.EOF)
			return 0, err
		}
		word := strings.ToLower(strings.Trim(line, " \t;."))
		switch first := p.prompt == firstPrompt; {
		case first && slices.Contains([]string{"exit", "quit", `\q`}, word):
			p.left = true
			return 0, io.EOF
		case first && word == "help":
			fmt.Fprintln(p.editor, shellHelp)
		case !first || word != "":
			p.prompt = morePrompt
			p.unread.WriteString(line + "\n")
		}
	}
	return p.unread.Read(dst)
}

// readLine keeps the terminal raw only while a line is edited, so that Ctrl-C
// is a signal again while a statement runs.
func (p *prompter) readLine() (line string, err error) {
	state, err := term.MakeRaw(p.fd)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(p.fd, state)) }()
	if width, height, err := term.GetSize(p.fd); err == nil && width > 0 {
		if err := p.editor.SetSize(width, height); err != nil {
			return "", err
		}
	}
	p.editor.SetPrompt(p.prompt)
	line, err = p.editor.ReadLine()
	if p.keys.dropped {
		p.keys.dropped = false
		return "", errLineDropped
	}
	return line, err
}

// keyboard turns Ctrl-C, which the line editor takes for the end of input,
// into the keys that empty the line and enter it.
type keyboard struct {
	in      io.Reader
	unread  bytes.Buffer
	dropped bool
}

func (k *keyboard) Read(dst []byte) (int, error) {
	const ctrlC, endEraseEnter = "\x03", "\x05\x15\r"
	if k.unread.Len() == 0 {
		n, err := k.in.Read(dst)
		if n == 0 {
			return 0, err
		}
		typed, _, found := bytes.Cut(dst[:n], []byte(ctrlC))
		k.unread.Write(typed)
		if found {
			k.dropped = true
			k.unread.WriteString(endEraseEnter)
		}
	}
	return k.unread.Read(dst)
}
