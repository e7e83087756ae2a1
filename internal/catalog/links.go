package catalog

import (
	"context"
	"slices"

	"headwater/internal/lineage"
	"headwater/internal/pack"
)

// link is what the stitches make of one id.
type link struct {
	// canonical is the key that this id's claims count for, or 0 for its own.
	canonical lineage.Key
	// aliases are the keys whose claims count for this id.
	aliases []lineage.Key
}

func (l link) encode() []byte {
	if l.canonical == 0 && len(l.aliases) == 0 {
		return nil
	}
	return encodeSet(pack.Uint(nil, l.canonical), l.aliases)
}

// link needs the key's page of links loaded, as do canonical and raws.
func (p *pages) link(key lineage.Key) link {
	if p.unlinked {
		return link{}
	}
	for _, payload := range p.payloads(links, key) {
		r := pack.NewReader(payload)
		return link{canonical: lineage.Key(r.Uint()), aliases: decodeSet[lineage.Key](p, nil, r.Rest())}
	}
	return link{}
}

func (p *pages) canonical(raw lineage.Key) lineage.Key {
	if to := p.link(raw).canonical; to != 0 {
		return to
	}
	return raw
}

// raws appends to buf the keys whose claims count for an asset.
func (p *pages) raws(buf []lineage.Key, key lineage.Key) []lineage.Key {
	l := p.link(key)
	if l.canonical == 0 {
		buf = append(buf, key)
	}
	return append(buf, l.aliases...)
}

// loadClaims loads, in at most two reads, the pages that hold the claims of
// some assets, and gives the raw keys that those are kept under.
func (p *pages) loadClaims(ctx context.Context, keys []lineage.Key, families ...family) ([]lineage.Key, error) {
	if err := p.load(ctx, keys, append([]family{links}, families...)...); err != nil || p.unlinked {
		return keys, err
	}
	raws := make([]lineage.Key, 0, len(keys))
	for _, key := range keys {
		raws = p.raws(raws, key)
	}
	return raws, p.load(ctx, raws, families...)
}

// relink changes the links of some keys whose pages are loaded, and gives the new sheets.
func (p *pages) relink(changed map[lineage.Key]link) map[pageID]*sheet {
	edited := map[pageID]*slots{}
	for key, l := range changed {
		id := pageOf(links, key)
		if edited[id] == nil {
			edited[id] = &slots{}
			for _, s := range p.page(id).sheets {
				for i := range pageSize {
					edited[id][i] = s.slot(i)
				}
			}
		}
		l.aliases = slices.Clone(l.aliases)
		edited[id][key%pageSize] = l.encode()
	}
	sheets := make(map[pageID]*sheet, len(edited))
	for id, payloads := range edited {
		sheets[id] = newSheet("", "", payloads)
		p.cached[id] = &page{loaded: true, sheets: []*sheet{sheets[id]}}
	}
	return sheets
}
