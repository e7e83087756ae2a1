package sheet

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"headwater/internal/importer/table"
	"headwater/internal/lineage"
)

// defaultResource holds the assets whose resource neither the sheet nor an option gives.
const defaultResource = "mappings"

// place completes the names that leave out their first parts.
type place struct{ resource, database, schema string }

func (r *reader) place() place { return place{r.opts.Resource, r.opts.Database, r.opts.Schema} }

func (p place) tableID(parts []string) string {
	switch len(parts) {
	case 1:
		return lineage.ID(p.resource, p.database, p.schema, parts[0])
	case 2:
		return lineage.ID(p.resource, p.database, parts[0], parts[1])
	}
	return lineage.ID(p.resource, parts...)
}

func (r *reader) resourceOr(at lineage.Pos, given string) string {
	if given == "" && !r.defaulted {
		r.defaulted = true
		r.sink.Warn(at, fmt.Sprintf("no resource was given, so names that are not ids are in %q", defaultResource))
	}
	return cmp.Or(given, defaultResource)
}

func isID(text string) bool { return strings.Contains(text, lineage.RootMark) }

// endsOf gives what one side of a row names, which may be nothing.
func (r *reader) endsOf(at lineage.Pos, s shape, cell func(field) string, side field) ([]*end, error) {
	p := place{
		cmp.Or(cell(side+resourceField), r.opts.Resource),
		cmp.Or(cell(side+databaseField), r.opts.Database),
		cmp.Or(cell(side+schemaField), r.opts.Schema),
	}
	if s == pairShape {
		return r.pairEnds(at, p, cell(side+tableField), cell(side+columnField))
	}
	names, l := []string{cell(side + nameField)}, eitherLevel
	switch word := table.Key(cell(levelField)); {
	case s == listShape:
		names, l = splitList(names[0]), likelyColumn
	case word == "table", word == "dataset":
		l = tableLevel
	case word == "column", word == "field":
		l = columnLevel
	case word != "":
		return nil, fmt.Errorf("the level %q is neither table nor column", cell(levelField))
	}
	var ends []*end
	for _, name := range names {
		if name != "" {
			e, err := r.namedEnd(at, p, name, l)
			if err != nil {
				return nil, err
			}
			ends = append(ends, e)
		}
	}
	return ends, nil
}

func (r *reader) pairEnds(at lineage.Pos, p place, tableName, columns string) ([]*end, error) {
	if tableName == "" && columns != "" {
		return nil, fmt.Errorf("the column %q has no table; fill it in on every row", columns)
	} else if tableName == "" {
		return nil, nil
	}
	owner, err := r.namedEnd(at, p, tableName, tableLevel)
	if err != nil {
		return nil, err
	}
	names := splitList(columns)
	if unquoted(columns) != columns {
		names = []string{columns}
	}
	var ends []*end
	for _, name := range names {
		if err := checkName(name); err != nil {
			return nil, err
		}
		if name == "*" {
			return []*end{owner}, nil
		}
		if name = unquoted(name); name != "" {
			key := endKey{owner: owner.asTable, asColumn: lineage.ID(owner.asTable, name), resource: owner.resource, given: columnLevel}
			ends = append(ends, r.endFor(key))
		}
	}
	if ends == nil {
		return []*end{owner}, nil
	}
	return ends, nil
}

var formulaError = regexp.MustCompile(`^#(N/A|(REF|VALUE|DIV/0|NULL|NUM|SPILL|CALC)!|NAME\?)$`)

// checkName refuses what would make an asset that nobody meant.
func checkName(name string) error {
	switch {
	case formulaError.MatchString(name):
		return fmt.Errorf("%s is a spreadsheet's error, not a name", name)
	case strings.Contains(name, "\n"):
		return fmt.Errorf("the name %.200q has a line break; give each table a row of its own", name)
	}
	return nil
}

// namedEnd reads an id or a dotted name both as a table's and as a column's.
func (r *reader) namedEnd(at lineage.Pos, p place, name string, l level) (*end, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	key := endKey{given: l}
	if isID(name) {
		if err := lineage.CheckID(name); err != nil {
			return nil, fmt.Errorf("the id %.200q %w", name, err)
		}
		key.asTable = name
		if _, under := lineage.Under(name, lineage.Root(p.resource)); under {
			key.resource = p.resource
		}
		if owner, _ := lineage.Split(name); !lineage.IsRoot(owner) {
			key.owner, key.asColumn = owner, name
		}
	} else {
		parts := splitDotted(name)
		if len(parts) == 0 {
			return nil, fmt.Errorf("%q is not a name", name)
		}
		p.resource = r.resourceOr(at, p.resource)
		key.resource, key.asTable = p.resource, p.tableID(parts)
		if last := len(parts) - 1; last > 0 {
			key.owner = p.tableID(parts[:last])
			key.asColumn = lineage.ID(key.owner, parts[last])
		}
	}
	if l == columnLevel && key.asColumn == "" {
		return nil, fmt.Errorf("the column %q has no table in its name", name)
	}
	return r.endFor(key), nil
}

var closingQuotes = map[byte]byte{'"': '"', '`': '`', '[': ']'}

// splitDotted splits at the dots outside SQL's quotes, and drops those and any empty parts.
func splitDotted(name string) []string {
	var parts []string
	for name = strings.TrimSpace(name); name != ""; name = strings.TrimSpace(name) {
		part, rest, _ := strings.Cut(name, ".")
		if closing, quoted := closingQuotes[name[0]]; quoted {
			inside, after, closed := strings.Cut(name[1:], string(closing))
			if after, dot := strings.CutPrefix(after, "."); closed && (dot || after == "") {
				part, rest = inside, after
			}
		}
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
		name = rest
	}
	return parts
}

// unquoted takes the quotes off a name that is one part.
func unquoted(name string) string {
	if parts := splitDotted(name); len(parts) == 1 {
		return parts[0]
	}
	return name
}

// splitList splits at commas and line breaks, where \, is a comma in a name.
func splitList(cell string) []string {
	var names []string
	var name strings.Builder
	for i := 0; i <= len(cell); i++ {
		switch {
		case strings.HasPrefix(cell[i:], `\,`):
			name.WriteByte(',')
			i++
		case i == len(cell), cell[i] == ',', cell[i] == '\n':
			names = append(names, strings.TrimSpace(name.String()))
			name.Reset()
		default:
			name.WriteByte(cell[i])
		}
	}
	return names
}
