"""The words of the text schemes. All lists are model-written, and English.

A key's choices follow each list's order, so changing one loses the evidence of texts marked before.
"""

WordSet = tuple[str, ...]


def _sets(written: str) -> tuple[WordSet, ...]:
    return tuple(tuple(entry.split("/")) for entry in written.split())


# Adjectives that are seldom nouns or verbs. No word is in two sets.
SYNONYMS = _sets("""
    important/crucial/essential  big/large/sizable  small/tiny/miniature  huge/enormous/immense
    great/excellent/superb  good/decent/fine  new/novel/fresh  various/diverse/varied
    unique/distinctive/singular  simple/straightforward/uncomplicated  easy/effortless/painless
    difficult/challenging/tough  complex/complicated/intricate  helpful/useful/handy
    effective/efficacious/potent  significant/substantial/considerable  strong/robust/sturdy
    powerful/mighty/forceful  fascinating/intriguing/captivating  interesting/noteworthy/notable
    beautiful/lovely/gorgeous  wonderful/marvelous/splendid  amazing/astonishing/astounding
    remarkable/extraordinary/exceptional  exciting/thrilling/exhilarating  happy/glad/joyful
    sad/unhappy/sorrowful  popular/fashionable/trendy  famous/renowned/celebrated
    common/widespread/prevalent  main/primary/principal  basic/fundamental/elementary
    specific/particular/precise  different/dissimilar/differing  similar/comparable/analogous
    quick/rapid/swift  brief/concise/succinct  modern/contemporary/latest
    ancient/antique/archaic  traditional/conventional/customary  typical/usual/ordinary
    creative/imaginative/inventive  innovative/groundbreaking/pioneering  smart/clever/intelligent
    vibrant/lively/vivid  quiet/silent/hushed  peaceful/tranquil/serene  gentle/mild/soft
    delicious/tasty/delectable  healthy/wholesome/healthful  suitable/appropriate/fitting
    comprehensive/thorough/exhaustive  reliable/dependable/trustworthy  accurate/exact/faithful
    affordable/inexpensive/economical  expensive/costly/pricey  dangerous/hazardous/perilous
    harmful/detrimental/damaging  beneficial/advantageous/valuable  enjoyable/pleasant/delightful
    comfortable/cozy/snug  strange/odd/peculiar  mysterious/enigmatic/cryptic
    obvious/evident/apparent  entire/whole/undivided  numerous/countless/innumerable
    vast/expansive/extensive  wide/broad/spacious  necessary/indispensable/requisite
    possible/feasible/viable  practical/pragmatic/realistic
    honest/truthful/sincere  brave/courageous/valiant  friendly/amiable/cordial
    angry/furious/irate  tired/weary/exhausted  busy/hectic/bustling  wealthy/affluent/prosperous
    terrible/awful/dreadful  careful/cautious/prudent  skilled/proficient/adept
    constant/continual/perpetual  lasting/enduring/abiding  relevant/pertinent/applicable
    perfect/ideal/flawless  global/worldwide/planetary  daily/everyday/quotidian
    compelling/persuasive/convincing  profound/deep/intense  delicate/fragile/frail
    rewarding/fulfilling/gratifying  funny/amusing/humorous  scary/frightening/terrifying
""")

# American, then British.
SPELLINGS = _sets("""
    color/colour colors/colours colorful/colourful flavor/flavour flavors/flavours
    favorite/favourite favor/favour behavior/behaviour behaviors/behaviours honor/honour
    humor/humour labor/labour neighbor/neighbour neighbors/neighbours harbor/harbour
    neighborhood/neighbourhood endeavor/endeavour rumor/rumour vapor/vapour savory/savoury
    center/centre centers/centres theater/theatre fiber/fibre liter/litre defense/defence
    offense/offence gray/grey jewelry/jewellery catalog/catalogue aging/ageing
    traveling/travelling traveled/travelled traveler/traveller travelers/travellers
    modeling/modelling canceled/cancelled labeled/labelled fulfill/fulfil skeptical/sceptical
    organize/organise organized/organised organization/organisation organizations/organisations
    recognize/recognise recognized/recognised realize/realise realized/realised analyze/analyse
    analyzing/analysing prioritize/prioritise optimize/optimise minimize/minimise
    maximize/maximise emphasize/emphasise utilize/utilise summarize/summarise
    apologize/apologise personalized/personalised specialized/specialised
    characterized/characterised civilization/civilisation globalization/globalisation
""")

# Closed classes stand in for a tagger, which would need a download.
PARTS_OF_SPEECH = {
    "article": "a an",
    "determiner": "the this that these those my your his her its our their each every any no",
    "quantifier": "some many few several all both other another such one two three four five",
    "copula": "am is are was were be been being it's that's i'm you're they're we're become seem",
    "degree": "very more most less least so too quite rather really highly truly also not how",
    "link": "of in on at to for with from by about as into through between and or but",
}

# Remarks that can open any reply, and that replies seldom hold.
_REMARKS = """
    admittedly alas anyhow anyway arguably assuredly basically behold bluntly briefly broadly
    candidly chiefly conceivably curiously decidedly doubtless earnestly evidently fittingly
    frankly gladly granted happily hark helpfully honestly humbly incidentally intriguingly
    loosely luckily manifestly mercifully momentarily naturally notably oddly offhand okay
    outwardly plainly predictably presumably reportedly roughly seemingly seriously sincerely
    soberly strangely strictly strikingly succinctly supposedly surely tellingly tentatively
    thankfully truthfully undeniably understandably unsurprisingly verily
"""
OPENERS = _REMARKS.split()
