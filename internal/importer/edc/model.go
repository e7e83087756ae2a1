package edc

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"headwater/internal/importer"
	"headwater/internal/lineage"
)

// model says what classes and associations mean. Its keys are in lower case.
type model struct {
	superClasses, associationKinds map[string][]string
	kinds                          map[string]lineage.Kind
}

func newModel() *model {
	return &model{map[string][]string{}, map[string][]string{}, map[string]lineage.Kind{}}
}

var modelStart = regexp.MustCompile(`(?s)\A\s*(<\?.*?\?>\s*|<!--.*?-->\s*)*<(\w+:)?Package[\s>].*packageName`)

func isModel(head []byte) bool { return modelStart.Match(head) }

// definition is a class or an association, whose name may be an element or an attribute.
type definition struct {
	Name             string   `xml:"name"`
	NameAttribute    string   `xml:"name,attr"`
	SuperClasses     []string `xml:"superClasses>superClass"`
	AssociationKinds []string `xml:"associationKinds>associationKind"`
}

func (m *model) read(f importer.File) error {
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	var file struct {
		Name          string       `xml:"packageName"`
		NameAttribute string       `xml:"packageName,attr"`
		Classes       []definition `xml:"classes>class"`
		Associations  []definition `xml:"associations>association"`
	}
	decoder := xml.NewDecoder(r)
	// Whatever its first line says, the file is UTF-8 by now.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if err := decoder.Decode(&file); err != nil {
		if known := (*lineage.Error)(nil); errors.As(err, &known) {
			return known
		}
		line, _ := decoder.InputPos()
		return f.Errorf(line, "the model is cut off or is not valid XML: %v", err)
	}
	key := func(d definition) string {
		name := strings.TrimSpace(cmp.Or(d.Name, d.NameAttribute))
		if !strings.Contains(name, ".") {
			name = strings.TrimSpace(cmp.Or(file.Name, file.NameAttribute)) + "." + name
		}
		return strings.ToLower(name)
	}
	for _, d := range file.Classes {
		m.superClasses[key(d)] = keys(d.SuperClasses)
	}
	for _, d := range file.Associations {
		m.associationKinds[key(d)] = keys(d.AssociationKinds)
	}
	return nil
}

func keys(names []string) []string {
	for i, name := range names {
		names[i] = strings.ToLower(strings.TrimSpace(name))
	}
	return names
}

const (
	relational = "com.infa.ldm.relational."
	manta      = "com.getmanta.edc."
)

var knownClasses = map[string]lineage.Kind{
	"core.datasource": lineage.Container, "core.dataset": lineage.Dataset, "core.dataelement": lineage.Field,

	relational + "database": lineage.Container, relational + "schema": lineage.Container,
	relational + "table": lineage.Dataset, relational + "view": lineage.Dataset,
	relational + "column": lineage.Field, relational + "viewcolumn": lineage.Field,

	manta + "schema": lineage.Container, manta + "group": lineage.Container, manta + "package": lineage.Container,
	manta + "procedure": lineage.Process, manta + "function": lineage.Process, manta + "script": lineage.Process,
	manta + "trigger": lineage.Process, manta + "statement": lineage.Process, manta + "column": lineage.Port,
}

// EDC has one level for data sets and what moves them, so only a class's name tells a process.
var processName = regexp.MustCompile(`(?i)(process|procedure|function|script|trigger|statement|job|task|step|mapping|transformation)$`)

// kindOf gives the kind of a class's objects, or 0 if no model says.
func (m *model) kindOf(class string) lineage.Kind {
	class = strings.ToLower(class)
	if kind, ok := knownClasses[class]; ok {
		return kind
	}
	if kind, ok := m.kinds[class]; ok {
		return kind
	}
	// This entry ends a cycle of super classes.
	m.kinds[class] = 0
	for _, super := range m.superClasses[class] {
		m.kinds[class] = cmp.Or(m.kinds[class], m.kindOf(super))
	}
	return m.kinds[class]
}

// meaning is what an association says. The zero meaning is an unknown one.
type meaning struct {
	isHierarchy, isFlow bool
	// ends is the kind of a flow's data ends, or 0 for any.
	ends lineage.Kind
	kind lineage.FlowKind
}

func isRoot(association string) bool {
	return strings.EqualFold(association, "core.ResourceParentChild")
}

var (
	hierarchyWords = []string{"parentchild", "groupgroup", "groupinput", "inputoperation", "operationleaf",
		"databaseschema", "schematable", "schemaview", "tablecolumn", "viewviewcolumn"}
	columnFlowWords = []string{"directionaldataflow", "directionalcontrolflow", "synonymdataelementdataflow", "detaileddataflow"}
)

func (m *model) meaningOf(association string) meaning {
	association = strings.ToLower(association)
	word, kinds := lastWord(association), m.associationKinds[association]
	is := func(kind string) bool { return strings.HasSuffix(word, kind) || slices.Contains(kinds, "core."+kind) }
	if is("parentchild") || slices.Contains(hierarchyWords, word) {
		return meaning{isHierarchy: true}
	}
	result := meaning{isFlow: association == "" || is("dataflow") || is("controlflow")}
	if is("controlflow") {
		result.kind = lineage.RowControl
	}
	switch {
	case strings.Contains(word, "datasource"):
		result.ends = lineage.Container
	case strings.Contains(word, "dataset"):
		result.ends = lineage.Dataset
	case slices.Contains(columnFlowWords, word):
		result.ends = lineage.Field
	}
	return result
}
