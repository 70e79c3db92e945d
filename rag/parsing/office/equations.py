"""An Office equation as one line, so that a half does not read as 12."""

from xml.etree.ElementTree import Element as Xml

from rag.parsing.office.package import attribute


def equation(element: Xml) -> str:
    def part(name: str, before: str = "") -> str:
        text = "".join(map(equation, element.iterfind(name)))
        is_one_term = len(text) < 2 or text.isdecimal() or text.isalpha()
        return text and before + (text if is_one_term else f"({text})")

    match element.tag:
        case "t":
            return element.text or ""
        case "del":
            return ""
        case "f":
            return f" {part('num')}/{part('den')} "
        case "sSup" | "sSub" | "sSubSup":
            return f"{part('e')}{part('sub', '_')}{part('sup', '^')} "
        case "rad":
            return f"{part('deg', ' ^')}√{part('e')} "
        case "nary":
            sign = attribute(element, "naryPr/chr") or "∫"
            return f"{sign}{part('sub', '_')}{part('sup', '^')} {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + part("lim", "_" if element.tag == "limLow" else "^")
        case "d":
            opening = attribute(element, "dPr/begChr") or "("
            closing = attribute(element, "dPr/endChr") or ")"
            return opening + ", ".join(map(equation, element.iterfind("e"))) + closing
        case "func" | "mr" | "eqArr":
            return " ".join(filter(None, map(equation, element))) + " "
    return "".join(map(equation, element))
