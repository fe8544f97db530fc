# Transverse mass of the missing energy and the hardest lepton outside the best Z candidate.
leptons = [replace(m, flavour=13) for m in Muon] + [replace(e, flavour=11) for e in Electron]
if len(leptons) < 3:
    continue
pairs = [(a, b) for a, b in combinations(leptons, 2) if a.flavour == b.flavour and a.charge != b.charge]
if pairs:
    a, b = min(pairs, key=lambda pair: abs(p4(pair).mass - 91.2))
    other = max((lep for lep in leptons if lep is not a and lep is not b), key=lambda lep: lep.pt)
    hist("q8", sqrt(2 * other.pt * MET.pt * (1 - cos(delta_phi(other, MET)))), (100, 0, 200))
