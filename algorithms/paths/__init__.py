"""Models of click paths, or of any other sequence of symbols."""

PLUGINS = {
    "algorithm": {
        "markov": "markov:Markov",
        "subsessions": "miners:Subsessions",
        "ant-colony": "miners:AntColony",
        "navigation-tree": "miners:NavigationTree",
        "genetic": "genetic:Genetic",
        "k-means": "clusters:KMeans",
        "antclust": "clusters:AntClust",
        "swarm-lvq": "swarm:SwarmLvq",
    }
}
