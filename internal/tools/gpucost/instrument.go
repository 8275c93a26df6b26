//go:build unix

package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

var (
	// treeNode matches an operation in glslang's syntax tree: its line, depth, name and vector length.
	treeNode = regexp.MustCompile(`^0:(\d+)( +)([A-Za-z][^(:]*?) ?\((?:layout| \w+ )(?:(\d)-component)?`)
	// free are the nodes that a compiler turns into no instruction.
	free   = regexp.MustCompile(`^(move |direct index|Convert|Construct|vector swizzle|Comma|Negate cond|.*Barrier)`)
	loaded = regexp.MustCompile(`\( shared |(words|Words|vectors|Vectors)_?:`)
	// unrolled matches a loop of constant length.
	unrolled = regexp.MustCompile(`for \(int \w+ = \d+; \w+ <=? [A-Z0-9]\w*; \w+\+\+\)`)
	// opensCode matches a line up to the brace that opens a function or a branch.
	opensCode = regexp.MustCompile(`^[^{]*(\)|else|do) \{`)
	// opensFunction matches the first line of a function, and its name.
	opensFunction = regexp.MustCompile(`^\w+ (\w+)\(.*\) \{`)
	comment       = regexp.MustCompile(`//.*|(?m)^#line.*`)
)

// division is the number of instructions that a GPU takes to divide by a variable.
const division = 20

// lineCosts counts the scalar operations on each line. A multiplication that is added is free.
func lineCosts(tree string) map[int]int {
	costs, parents, nodes := map[int]int{}, map[int]string{}, strings.Split(tree, "\n")
	depthOf := func(node string) int {
		_, rest, _ := strings.Cut(node, " ")
		return len(rest) - len(strings.TrimSpace(rest))
	}
	for i, node := range nodes {
		depth := depthOf(node)
		parents[depth] = ""
		m := treeNode.FindStringSubmatch(node)
		if m == nil || free.MatchString(m[3]) {
			continue
		}
		line, _ := strconv.Atoi(m[1])
		cost, _ := strconv.Atoi(m[4])
		cost, parents[depth] = max(cost, 1), m[3]
		switch m[3] {
		case "component-wise multiply", "vector-scale":
			if strings.HasPrefix(parents[depth-2], "add") {
				cost, parents[depth-2] = 0, ""
			}
		case "indirect index":
			// Private arrays are in registers, and a job is loaded once.
			if cost = 0; loaded.MatchString(nodes[i+1]) {
				cost = 1
			}
		case "divide", "mod":
			divisor := ""
			for _, child := range nodes[i+1:] {
				if d := depthOf(child); d <= depth {
					break
				} else if d == depth+2 {
					divisor = child
				}
			}
			if !strings.Contains(divisor, "Constant:") {
				cost *= division
			}
		}
		costs[line] += cost
	}
	return costs
}

// instrument makes a shader add the operations that it executes to 64-bit counters from a word of its buffer on, one for
// each of the functions that it returns. Every block adds the cost of its own lines as it is entered, and a loop's header counts with its body.
func instrument(ctx context.Context, source string, counters int) (instrumented string, functions []string, err error) {
	source = comment.ReplaceAllString(source, "")
	compiler := exec.CommandContext(ctx, "glslangValidator", "--stdin", "-S", "comp", "-i")
	compiler.Stdin = strings.NewReader(source)
	tree, err := compiler.Output()
	if err != nil {
		return "", nil, fmt.Errorf("glslangValidator: %w", err)
	}
	costs, lines := lineCosts(string(tree)), strings.Split(source, "\n")
	type block struct{ function, cost int }
	blocks, open := map[int]*block{}, []int{}
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "}") {
			open = open[:len(open)-1]
		}
		if m := opensFunction.FindStringSubmatch(line); m != nil {
			functions = append(functions, m[1])
		}
		if strings.HasSuffix(strings.TrimSpace(line), "{") {
			open = append(open, i)
		}
		if unrolled.MatchString(line) {
			costs[i+1] = 0
		}
		if opensCode.MatchString(line) {
			blocks[i] = &block{len(functions) - 1, costs[i+1]}
		} else if len(open) > 0 && blocks[open[len(open)-1]] != nil {
			blocks[open[len(open)-1]].cost += costs[i+1]
		}
	}
	for i, b := range blocks {
		lines[i] = opensCode.ReplaceAllString(lines[i], fmt.Sprintf("$0 operations%d_ += %du;", b.function, b.cost))
	}
	var flush strings.Builder
	for i := range functions {
		lines[0] += fmt.Sprintf("\nuint operations%d_ = 0u;", i)
		fmt.Fprintf(&flush, "\tcount_(%d, operations%d_);\n", counters+2*i, i)
	}
	return strings.Replace(strings.Join(lines, "\n"), "void main()", "void counted_()", 1) + `
void count_(int at, uint operations) {
	if (operations != 0u && atomicAdd(words_[at], operations) > ~operations) {
		atomicAdd(words_[at + 1], 1u);
	}
}

void main() {
	counted_();
` + flush.String() + "}\n", functions, nil
}
