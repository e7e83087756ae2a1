// Where each arrow key leads from an asset.

/** @import { Item, Picture } from "./picture.js" */
import { middle } from "./viewport.js";

/**
 * Up and down stay in the column. Left and right follow a link if there is one,
 * else go to the nearest card on that side, so that every asset can be reached.
 * @param {Picture} picture
 * @param {Item} from
 * @param {number} dx -1, 0 or 1
 * @param {number} dy
 */
export function neighbour(picture, from, dx, dy) {
  if (dy !== 0) {
    const column = [...picture.items.values()].filter(({ rect }) => rect.x === from.rect.x).sort((a, b) => a.rect.y - b.rect.y);
    return column[column.indexOf(from) + dy];
  }
  /** @param {Item} item */
  const onThatSide = ({ rect }) => Math.sign(rect.x - from.rect.x) === dx;
  const linked = picture.linksAt(from, dx < 0 ? "into" : "outOf")
    .flatMap((link) => picture.items.get(dx < 0 ? link.source : link.target) ?? [])
    .filter(onThatSide);
  const here = middle(from.rect);
  /** @param {Item} item */
  const distance = ({ rect }) => Math.hypot(middle(rect).x - here.x, middle(rect).y - here.y);
  return (linked.length > 0 ? linked : picture.cards.filter(onThatSide)).sort((a, b) => distance(a) - distance(b))[0];
}
