// Package repotrialtrace records which of the project's functions each test calls. See `trace.ts` for the format.
package repotrialtrace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/ioutil"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
)

const (
	mostNodes   = 3000
	mostCalls   = 20000
	longestText = 200
)

type failure struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

type call struct {
	Path        string      `json:"path"`
	Line        int         `json:"line"`
	Parent      int         `json:"parent"`
	Args        *string     `json:"args,omitempty"`
	HasReturned bool        `json:"hasReturned,omitempty"`
	Value       interface{} `json:"value,omitempty"`
	Error       *failure    `json:"error,omitempty"`
}

type child struct {
	path         string
	line, parent int
}

type trace struct {
	File     string  `json:"file"`
	Name     string  `json:"name"`
	IsCut    bool    `json:"isCut"`
	Calls    []*call `json:"calls"`
	children map[child]int
	// The innermost running call of each goroutine.
	running map[string]int
	count   int
}

var (
	lock    sync.Mutex
	current *trace
	// It is read at the start, since tests clear the environment.
	requestFile = os.Getenv("REPOTRIAL_TRACE_REQUEST")
)

// Test starts the trace of a test, and returns the function that ends it. Tests must not run in parallel.
func Test(file, name string) func() {
	lock.Lock()
	defer lock.Unlock()
	if current != nil {
		return func() {}
	}
	current = &trace{File: file, Name: name, Calls: []*call{}, children: map[child]int{}, running: map[string]int{}}
	return save
}

func save() {
	lock.Lock()
	defer lock.Unlock()
	if current.IsCut {
		current.Calls = []*call{}
	}
	line, _ := json.Marshal(current)
	current = nil
	var request struct{ Output string }
	text, _ := ioutil.ReadFile(requestFile)
	if json.Unmarshal(text, &request) != nil {
		return
	}
	output, err := os.OpenFile(fmt.Sprint(request.Output, "/", os.Getpid()), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0644)
	if err == nil {
		output.Write(append(line, '\n'))
		output.Close()
	}
}

// Call records the start of a call. The function that it returns takes pointers to the results.
func Call(path string, line int, args ...interface{}) func(...interface{}) {
	lock.Lock()
	defer lock.Unlock()
	test := current
	if test == nil || test.IsCut {
		return func(...interface{}) {}
	}
	test.count++
	test.IsCut = test.count > mostCalls || len(test.Calls) >= mostNodes
	routine := goroutine()
	parent, isCalled := test.running[routine]
	if !isCalled {
		parent = -1
	}
	key := child{path, line, parent}
	index, isKnown := test.children[key]
	if parent < 0 || !isKnown {
		index = len(test.Calls)
		test.children[key] = index
		test.Calls = append(test.Calls, &call{Path: path, Line: line, Parent: parent})
	}
	node := test.Calls[index]
	if parent < 0 {
		node.Args = argumentsText(args)
	}
	test.running[routine] = index
	return func(results ...interface{}) {
		// An error's own method may be traced too, so it is called outside the lock.
		value, failed := outcomeOf(results, args)
		lock.Lock()
		defer lock.Unlock()
		test.running[routine] = parent
		node.Value = value
		if failed != nil {
			node.Error = failed
		} else {
			node.HasReturned = true
		}
	}
}

func goroutine() string {
	header := make([]byte, 32)
	return string(bytes.Fields(header[:runtime.Stack(header, false)])[1])
}

func isLiteral(value interface{}) bool {
	switch typed := value.(type) {
	case string:
		return len(typed) <= longestText
	case bool, int, int64, float64:
		return true
	}
	return false
}

func argumentsText(args []interface{}) *string {
	texts := []string{}
	for _, arg := range args {
		if !isLiteral(arg) {
			return nil
		}
		texts = append(texts, fmt.Sprintf("%#v", arg))
	}
	text := strings.Join(texts, ", ")
	return &text
}

// outcomeOf gives the error among the results, or else the one other result, if it is plain and was no argument.
func outcomeOf(results, args []interface{}) (interface{}, *failure) {
	values := []interface{}{}
	for _, result := range results {
		err, isError := result.(*error)
		if !isError {
			values = append(values, reflect.ValueOf(result).Elem().Interface())
		} else if *err != nil {
			return nil, &failure{"error", fmt.Sprintf("%.*s", longestText, *err)}
		}
	}
	if len(values) != 1 || !isLiteral(values[0]) {
		return nil, nil
	}
	for _, arg := range args {
		if isLiteral(arg) && arg == values[0] {
			return nil, nil
		}
	}
	switch values[0].(type) {
	case string, int:
		return values[0], nil
	}
	return nil, nil
}
