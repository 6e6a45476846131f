package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/tsdb/tsdb/sql/parse"
)

const (
	firstPrompt = "tsdb> "
	morePrompt  = "  ... "
	shellHelp   = "End each statement with a semicolon. Ctrl-C cancels; Ctrl-D or exit leaves."
)

// maxLine is the length at which the line editor starts to ignore keys.
const maxLine = 4096

var (
	errLineDropped = errors.New("the line was dropped")
	errLineTooLong = fmt.Errorf("a line in the shell must be under %d characters; break it, or give the SQL on standard input", maxLine)
)

// runShell runs statements as they are typed, and carries on after errors.
func (s *session) runShell(fd int) error {
	fmt.Fprintln(s.err, shellHelp)
	lines := newPrompter(fd, s.console)
	for {
		text, err := lines.statements.Next()
		switch {
		case errors.Is(err, errLineDropped):
			lines.restart()
		case errors.Is(err, errLineTooLong):
			s.report(err)
			lines.restart()
		case errors.Is(err, io.EOF), lines.left:
			return nil
		case err != nil:
			return err
		default:
			ctx, stop := interruptible()
			s.report(s.runText(ctx, text))
			if ctx.Err() != nil { // Ctrl-C also cancels the rest of the line
				lines.restart()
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
	unread bytes.Buffer
	left   bool // the user asked to leave

	statements *parse.Splitter // of the lines
}

func newPrompter(fd int, c console) *prompter {
	keys := &keyboard{in: c.in}
	screen := struct {
		io.Reader
		io.Writer
	}{keys, narrowTabs{c.err}}
	p := &prompter{fd: fd, keys: keys, editor: term.NewTerminal(screen, firstPrompt)}
	p.editor.AutoCompleteCallback = keepTab
	p.restart()
	return p
}

// restart forgets what has been entered but not run.
func (p *prompter) restart() {
	p.unread.Reset()
	p.statements = parse.NewSplitter(p)
}

// keepTab inserts the tabs of pasted SQL, which the line editor would drop.
func keepTab(line string, pos int, key rune) (newLine string, newPos int, ok bool) {
	if key != '\t' || utf8.RuneCountInString(line) >= maxLine {
		return "", 0, false
	}
	return line[:pos] + "\t" + line[pos:], pos + 1, true
}

// narrowTabs shows a tab in the one column that the line editor counts for it.
type narrowTabs struct{ screen io.Writer }

func (n narrowTabs) Write(p []byte) (int, error) {
	return n.screen.Write(bytes.ReplaceAll(p, []byte("\t"), []byte(" ")))
}

func (p *prompter) Read(dst []byte) (int, error) {
	for p.unread.Len() == 0 {
		first := !p.statements.Unfinished()
		p.editor.SetPrompt(morePrompt)
		if first {
			p.editor.SetPrompt(firstPrompt)
		}
		line, err := p.readLine()
		if err != nil {
			p.left = errors.Is(err, io.EOF)
			return 0, err
		}
		word := strings.ToLower(strings.Trim(line, " \t;."))
		switch {
		case first && slices.Contains([]string{"exit", "quit", `\q`}, word):
			p.left = true
			return 0, io.EOF
		case first && word == "help":
			fmt.Fprintln(p.editor, shellHelp)
		case !first || word != "":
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
	line, err = p.editor.ReadLine()
	if p.keys.dropped {
		p.keys.dropped = false
		return "", errLineDropped
	}
	if utf8.RuneCountInString(line) >= maxLine {
		return "", errLineTooLong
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
