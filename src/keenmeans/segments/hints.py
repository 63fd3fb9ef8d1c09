"""What a column's name suggests that it holds. Each pattern must match the whole name's words."""

import re

from keenmeans.segments.words import words_of


class Hint:
    def __init__(self, pattern: str, unless: str = "(?!)") -> None:
        """Words in `unless` cancel the hint wherever they stand in the name."""
        self._pattern = re.compile(rf"(?!.*\b(?:{unless})\b)(?:{pattern})", re.VERBOSE)

    def fits(self, name: str) -> bool:
        return bool(self._pattern.fullmatch(" ".join(words_of(name)).casefold()))


def _any_word(words: str) -> str:
    return rf"(?:.*\ )?(?:{words})(?:\ .*)?"


_NUMBERED = r"\ ?(?:id|no|nr|num|number|nummer|key|code|ref|\#)"
_BUYER = """customer|cust|client|cliente|kunde|kunden|klant|user|member|account|acct|buyer|shopper
    |donor|patron|guest|household|subscriber"""
_ORDER = "order|invoice|transaction|txn|trans|receipt|purchase|booking|bill|ticket|basket|sale"
_MONEY = """amount|amt|revenue|sales|spend|spent|spending|monetary|turnover|gmv|clv|ltv|purchases
    |umsatz|betrag|montant|importe"""
_MEASURED = rf"""{_MONEY}|num|count|total|sum|avg|average|mean|per|in|by|visits|orders|days|years
    |months|share|rate|score|size|distance|population|income|n|of"""
_NOT_A_SUM_OF_MONEY = r"""score|rate|ratio|share|pct|percent|frequency|trx|num|number|count|avg
    |average|mean|per|last|first|days|date|id|discount|tax|vat|shipping|fee|refund|cost|profit
    |margin|qty|quantity|items|units|orders|visits|points|rank|basket"""

ID = Hint(
    rf"""
    (?:.*\ )?(?:id|uid|uuid|guid|identifier)(?:\ (?:no|nr|num|number|\d+))?  # loyalty id
    | id\ .*                                                                 # id client
    | (?:.*\ )?(?:{_BUYER}|{_ORDER}|card|loyalty|policy|record|row|serial){_NUMBERED}
    | account|client|customer|member|user|row|index|key|no|nr|\#|sku|ssn|iban
    | unnamed:\ \d+ | index\ level\ \d+                                      # a saved pandas index
    """
)
PERSONAL = Hint(
    r"""(?:.*\ )?(?:(?:first|last|full|sur|user|nick)?name|e\ ?mail|address|street|(?:tele)?phone
    |tel|fax|comments?|notes?|remarks?|password)(?:\ (?:no|number|address|\d))?
    | mobile\ (?:no|number)""",
    unless=f"{_MEASURED}|plan|segment|region|category|channel|tier|store|country",
)
CODE = Hint(
    r"""(?:.*\ )?(?:(?:zip|post|postal)?code|zip|plz|region|channel|type|category|group|segment
    |cluster|status|gender|sex|country|state|county|province|city|district|store|branch
    |department|occupation|ethnicity|race|industry|weekday)
    | day|month|class|day\ of\ (?:week|month)|birth\ (?:day|month)""",
    unless=_MEASURED.removesuffix("|of").replace("|sales|", r"|sales(?!\ (?:channel|region))|"),
)
OUTCOME = Hint(
    r"(?:is\ |has\ )?(?:churn(?:ed)?|exited|attrition|response|target|label|outcome)(?:\ flag)?"
)
MONEY = Hint(
    rf"""{_any_word(_MONEY)} | (?:.*\ )?(?:total|value|paid)(?:\ (?:usd|eur|gbp))?
    | total\ ?(?:charges|price|paid)""",
    unless=_NOT_A_SUM_OF_MONEY,
)
WHOLE = Hint(rf"{_any_word('total|lifetime|net')} | {_MONEY}")

# The columns of an order log.
CUSTOMER_NUMBER = Hint(
    rf"(?:.*\ )?(?:{_BUYER}|card|loyalty)(?:\ unique)?{_NUMBERED} | id\ (?:{_BUYER})"
)
CUSTOMER = Hint(rf"(?:{_BUYER})(?:\ name)? | (?:(?:{_BUYER})\ )?e\ ?mail(?:\ address)?")
ORDER_NUMBER = Hint(rf"(?:{_ORDER}){_NUMBERED} | invoice|order|receipt", unless="last|first")
LIFE_DATE = Hint(
    _any_word("last|first|latest|birth|birthday|dob|signup|sign|join|joined|since|registered")
)
ORDER_DATE = Hint(
    rf"""(?:(?:{_ORDER}|ordered|purchased)\ ?(?:purchase\ )?)?
    (?:date|datum|fecha|time|date\ ?time|timestamp|day|at|on) | created\ at"""
)
QUANTITY = Hint(r"(?:order\ )?(?:quantity|qty|units|menge)(?:\ (?:sold|ordered))?")
PRICE = Hint(r"(?:(?:unit|item)\ ?)?(?:price|preis)(?:\ (?:each|per\ unit))?")
